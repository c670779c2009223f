// Where a command's seconds went, from the job history.
import type { AttemptRecord } from '../../../deploy/sandbox/records.js';
import { maximum, sum } from '../../../shared/statistics.js';

/** The first eight add up to the command's time. */
export interface Profile {
  /** The client's start and the submission, and its work between the jobs of one command. */
  submissionSeconds: number;
  /** From submission until the first task starts. */
  masterStartSeconds: number;
  mapSeconds: number;
  /** These three share out the time after the last map, as the reducers spent it. */
  shuffleSeconds: number;
  mergeSeconds: number;
  reduceSeconds: number;
  /** From the last task's end to the job's. */
  commitSeconds: number;
  exitSeconds: number;
  /** Between the first task's start and the last one's end. A reducer has a core only once the maps are done. */
  idleCoreSeconds: number;
}

type Attempt = Pick<
  AttemptRecord,
  'type' | 'state' | 'startTime' | 'finishTime' | 'shuffleFinishTime' | 'mergeFinishTime'
>;

interface Job {
  submitTime: number;
  finishTime: number;
  attempts: Attempt[];
}

function busyCoreMs(spans: [fromMs: number, toMs: number][], cores: number): number {
  const edges = spans.flatMap(([fromMs, toMs]) => [
    { timeMs: fromMs, change: 1 },
    { timeMs: toMs, change: -1 },
  ]);
  let [totalMs, running, sinceMs] = [0, 0, 0];
  for (const { timeMs, change } of edges.sort((one, other) => one.timeMs - other.timeMs)) {
    totalMs += Math.min(running, cores) * (timeMs - sinceMs);
    [running, sinceMs] = [running + change, timeMs];
  }
  return totalMs;
}

function phasesMs({ submitTime, finishTime, attempts: all }: Job, cores: number) {
  const attempts = all.filter(({ state }) => state === 'SUCCEEDED');
  const endOf = (some: Attempt[]) => maximum(some.map((attempt) => attempt.finishTime));
  const firstMs = Math.min(...attempts.map(({ startTime }) => startTime));
  const [mapsEndMs, lastMs] = [endOf(attempts.filter(({ type }) => type === 'MAP')), endOf(attempts)];
  const workStartOf = ({ type, startTime }: Attempt) => (type === 'MAP' ? startTime : Math.max(startTime, mapsEndMs));

  const reducers = attempts.filter(({ type }) => type === 'REDUCE');
  const reducersMsUntil = (field: 'shuffleFinishTime' | 'mergeFinishTime' | 'finishTime') =>
    sum(reducers.map((reducer) => Math.max(0, (reducer[field] ?? 0) - workStartOf(reducer))));
  const scale = (lastMs - mapsEndMs) / Math.max(1, reducersMsUntil('finishTime'));
  const spans = attempts.map((attempt): [number, number] => [workStartOf(attempt), attempt.finishTime]);
  return {
    job: finishTime - submitTime,
    masterStart: firstMs - submitTime,
    map: mapsEndMs - firstMs,
    shuffle: scale * reducersMsUntil('shuffleFinishTime'),
    merge: scale * (reducersMsUntil('mergeFinishTime') - reducersMsUntil('shuffleFinishTime')),
    reduce: scale * (reducersMsUntil('finishTime') - reducersMsUntil('mergeFinishTime')),
    commit: finishTime - lastMs,
    idleCore: cores * (lastMs - firstMs) - busyCoreMs(spans, cores),
  };
}

/** For a command whose jobs ran one after another. */
export function profileOf(run: { jobs: Job[]; commandMs: number; exitTimeMs: number }, cores: number): Profile {
  const phases = run.jobs.map((job) => phasesMs(job, cores));
  const seconds = (phase: keyof (typeof phases)[number]) => sum(phases.map((job) => job[phase])) / 1000;
  const exitSeconds = (run.exitTimeMs - maximum(run.jobs.map(({ finishTime }) => finishTime))) / 1000;
  return {
    submissionSeconds: run.commandMs / 1000 - seconds('job') - exitSeconds,
    masterStartSeconds: seconds('masterStart'),
    mapSeconds: seconds('map'),
    shuffleSeconds: seconds('shuffle'),
    mergeSeconds: seconds('merge'),
    reduceSeconds: seconds('reduce'),
    commitSeconds: seconds('commit'),
    exitSeconds,
    idleCoreSeconds: seconds('idleCore'),
  };
}
