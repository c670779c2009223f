import type { Field, TaskKind, TaskSettings } from '../../shared/catalogue.js';
import { grantedMb } from '../../shared/constraints.js';
import { groupBy } from '../../shared/group-by.js';
import { TASK_TYPES } from '../../shared/mapreduce/ids.js';
import { KINDS } from '../../shared/parameters.js';
import { readSettings } from '../../shared/settings.js';
import { maximum } from '../../shared/statistics.js';
import { capitalized, counted } from '../../shared/text.js';
import { vertexKind } from '../../shared/tez/parameters.js';
import {
  allHad,
  endOf,
  largestPeakMb,
  meanContainerMbOf,
  speculativeAmong,
  stageOf,
  taskOf,
} from './attempt-groups.js';
import type { AttemptView, JobDetail, StandaloneTraits } from './views.js';

// A job's summary. It goes by attempts alone, as a decision may have come too late for any of them.

interface StageRun {
  kind: TaskKind;
  /** With the container that YARN grants for the job's ask. */
  own: Partial<TaskSettings>;
  attempts: readonly AttemptView[];
}

const inMb = (amount: number) => [amount, ' MB'] as const;
const TOLD_SETTINGS: [Field, string, (value: number) => readonly [number, string]][] = [
  ['heapMb', 'heap limit', inMb],
  ['sortMb', 'sort buffer', inMb],
  ['unorderedMb', 'unordered output buffer', inMb],
  ['shuffleBufferPercent', 'shuffle buffer', (share) => [Math.round(share * 1000) / 10, '% of the heap']],
];

function rangeOf(values: readonly number[]): string {
  const [least, most] = [values.reduce((one, other) => Math.min(one, other)), maximum(values)];
  return least === most ? `${least}` : `${least} to ${most}`;
}

function mostAtOnce(attempts: readonly AttemptView[]): number {
  const ends = Float64Array.from(attempts, endOf).sort();
  let [ended, most] = [0, 1];
  for (const [at, startMs] of Float64Array.from(attempts, (one) => one.startMs)
    .sort()
    .entries()) {
    while ((ends[ended] ?? Infinity) <= startMs) ended++;
    most = Math.max(most, at + 1 - ended);
  }
  return most;
}

function describeContainers(stages: readonly StageRun[], attempts: readonly AttemptView[], owner: string): string {
  const isOwnSize = stages.every(({ own, attempts: all }) => allHad(all, own.containerMb));
  const ownMb = stages.flatMap(({ own }) => own.containerMb ?? []);
  if (isOwnSize) return `containers of the ${owner} own size, ${rangeOf(ownMb)} MB`;
  const isOneSize = allHad(attempts, attempts[0]?.containerMb);
  const against = ownMb.length > 0 ? `, against the ${owner} own ${rangeOf(ownMb)} MB` : '';
  return `containers of ${meanContainerMbOf(attempts) ?? 0} MB${isOneSize ? '' : ' on average'}${against}`;
}

/** From the tasks' own reports. */
function describeSettings(stages: readonly StageRun[], total: number): string[] {
  const reported = stages.flatMap(({ kind, own, attempts }) =>
    attempts.map(({ ranWith }) => ({ own, changes: readSettings(kind, ranWith) })),
  );
  return TOLD_SETTINGS.flatMap(([field, name, shown]) => {
    const changed = reported.filter(({ changes }) => changes[field] !== undefined);
    if (changed.length === 0) return [];
    const range = (side: 'own' | 'changes') => rangeOf(changed.map((one) => shown(one[side][field] ?? 0)[0]));
    const [, unit] = shown(0);
    const some = `${changed.length.toLocaleString('en-US')} of ${counted(total, 'attempt')}`;
    const share = changed.length === total ? 'every attempt' : some;
    return `In ${share}, the ${name} was set to ${range('changes')}${unit}, against ${range('own')}${unit}.`;
  });
}

function describeStages(plural: string, owner: string, all: readonly StageRun[]): string[] {
  const stages = all.filter(({ attempts }) => attempts.length > 0);
  const attempts = stages.flatMap((stage) => stage.attempts);
  if (attempts.length === 0) return [];
  const [peakMb, atOnce] = [largestPeakMb(attempts), mostAtOnce(attempts)];
  const sentences = [
    `${capitalized(plural)} had ${describeContainers(stages, attempts, owner)}.`,
    ...(peakMb > 0 ? [`The largest peak was ${peakMb} MB.`] : []),
    ...(attempts.length > 1 ? [atOnce > 1 ? `Up to ${atOnce} ran at once.` : 'They ran one at a time.'] : []),
  ];
  return [sentences.join(' '), describeSettings(stages, attempts.length).join(' ')].filter(Boolean);
}

type Tally = [count: number, ofOne: string, ofSeveral?: string];

function listTallies(tallies: readonly Tally[]): string {
  const told = tallies.flatMap(([count, one, several = one]) =>
    count > 0 ? `${count.toLocaleString('en-US')} ${count === 1 ? one : several}` : [],
  );
  return new Intl.ListFormat('en-GB').format(told);
}

function describeRetries({ attempts, configurations }: JobDetail): string {
  const rescueIds = new Set(configurations.filter(({ label }) => label.startsWith('rescue')).map(({ id }) => id));
  const count = (test: (attempt: AttemptView) => boolean) => attempts.filter(test).length;
  const copies = speculativeAmong(attempts).size;
  const repeats = attempts.length - new Set(attempts.map(taskOf)).size;
  const preempted = count(({ state, cause }) => state === 'killed' && cause === 'preempted');
  const ends: Tally[] = [
    [count(({ state }) => state === 'failed'), 'failed'],
    [count(({ state }) => state === 'forgiven'), 'died under changed settings without counting as a failure'],
    [preempted, 'was preempted', 'were preempted'],
    [count(({ state }) => state === 'killed') - preempted, 'was killed', 'were killed'],
  ];
  const kinds: Tally[] = [
    [repeats - copies, 'was a retry', 'were retries'],
    [
      count(({ configurationId }) => rescueIds.has(configurationId)),
      'had settings meant to rescue it',
      'had settings meant to rescue them',
    ],
    [copies, 'was speculative', 'were speculative'],
    [count(({ settingsUnknown }) => settingsUnknown === true), 'had unknown settings'],
  ];
  const [first, second] = [ends, kinds].map(listTallies).filter(Boolean);
  if (first === undefined) return 'No attempt failed, and no task ran twice.';
  // One attempt can be in both lists.
  return `Of ${counted(attempts.length, 'attempt')}, ${first}.${second ? ` Of the same attempts, ${second}.` : ''}`;
}

/** A few lines, whatever the size of the job. None for one that is known from its history alone. */
export function whatTasksHad(job: JobDetail): string[] {
  const { imported, settings, attempts, state, lastHeardMs } = job;
  if (imported || attempts.length === 0) return [];
  const known = attempts.filter(({ settingsUnknown }) => !settingsUnknown);
  const attemptsOf = groupBy(known, stageOf);
  const runOf = (key: string, kind: TaskKind, values: Record<string, string>, traits?: StandaloneTraits): StageRun => {
    const own = readSettings(kind, values);
    if (traits && own.containerMb) own.containerMb = grantedMb(own.containerMb, traits.limits);
    return { kind, own, attempts: attemptsOf.get(key) ?? [] };
  };
  const vertices = settings.vertices?.map(({ name, taskType, own, standalone }) =>
    runOf(name, vertexKind(taskType, name), own, standalone),
  );
  const whose = (plural: string) => (known.length < attempts.length ? `the ${plural} with known settings` : plural);
  const stages = vertices
    ? describeStages(whose('tasks'), "query's", vertices)
    : TASK_TYPES.flatMap((type) =>
        describeStages(whose(KINDS[type].plural), "job's", [
          runOf(type, KINDS[type], settings.own[type], settings.standalone?.[type]),
        ]),
      );
  const scope = lastHeardMs === undefined ? state === 'RUNNING' && 'So far:' : 'Until it was last heard:';
  return [...(scope ? [scope] : []), ...stages, describeRetries(job)];
}
