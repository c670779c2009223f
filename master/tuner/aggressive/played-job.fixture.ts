import type { Field, TaskSettings } from '../../../shared/catalogue.js';
import { AttemptReport } from '../../../shared/generated/mronline/v1/hook.js';
import { parseTaskId, TASK_TYPES, taskIdOf, type TaskType } from '../../../shared/mapreduce/ids.js';
import { createRandom, normal } from '../../../shared/random.js';
import { sum } from '../../../shared/statistics.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import type { Attempt, Choice } from '../../domain/attempt.js';
import { type Cautions, type JobProfile, perStage, type Stage } from '../../domain/job.js';
import type { Lesson } from '../../domain/lessons.js';
import { type Decision, progressOf, type Situation } from '../../domain/situation.js';
import { MAPREDUCE } from '../../engines/mapreduce/engine.js';
import { jobProfile } from '../../engines/mapreduce/job-profile.js';
import { describeJob } from '../../engines/mapreduce/job.fixture.js';
import { MAPS, REDUCERS } from '../../engines/mapreduce/stages.js';
import { newAttempt } from '../../monitor/attempt.js';
import { NO_CLAIM } from '../capacity.js';
import { JobTuner } from '../job-tuner.js';
import { noUserValues, type Values } from '../user-values.js';

export interface Script {
  maps?: number;
  reduces?: number;
  seed?: number;
  /** Of a task's time, as a standard deviation of its logarithm. */
  noise?: number;
  /** What each map reads and emits. */
  splitMb?: number;
  properties?: Record<string, string>;
  job?: Partial<JobProfile>;
  fixed?: Field[];
  cautions?: Partial<Cautions>;
  lessons?: Partial<Record<TaskType, Lesson>>;
  userValues?: Partial<Record<TaskType, Values>>;
  /** The true time of a task. */
  timeMs?: (settings: TaskSettings, attempt: Attempt) => number;
  /** Changes an attempt as it ends. */
  fate?: (attempt: Attempt) => Partial<Attempt> | undefined;
  granted?: (choice: Choice | undefined, nowMs: number) => boolean;
  restartAtMs?: number;
  /** Between two looks of the tuner. */
  stepMs?: number;
  /** No map ends before all have started. */
  barrier?: boolean;
}

const JOB_ID = 'job_1700000000000_0001';
const STEP_MS = 1000;
const CLUSTER_MB = 4096;
const MOST_STEPS = 5000;

function situationOf({ maps = 16, reduces = 1, splitMb = 60, ...script }: Script): Situation {
  const properties = { 'mronline.mode': 'aggressive', ...script.properties };
  const job = {
    ...jobProfile(JOB_ID, describeJob({ maps, reduces, splitMb }, { properties, applicationMasterMb: 512 })),
    ...script.job,
  };
  for (const stage of job.stages) Object.assign(stage, { fixed: new Set(script.fixed) }, script.cautions);
  const progress = (stage: Stage) => ({
    stage,
    partitions: { tasks: 0, inputBytes: 0, bytes: [] },
    waiting: 0,
    completed: 0,
    succeeded: 0,
    retryingTaskIds: [],
    starting: [],
    running: [],
    ended: [],
    baseline: [],
    latest: new Map(),
  });
  const limits = { minimumMb: 64, stepMb: 64, maximumMb: CLUSTER_MB, maximumVcores: 4 };
  return {
    nowMs: 0,
    job,
    cluster: {
      limits,
      schedulesVcores: false,
      enforcesMemory: false,
      killsOneProcess: false,
      growsContainers: false,
      nodeMb: CLUSTER_MB,
    },
    nodes: [],
    clusterNodes: 2,
    applications: 1,
    othersClaim: NO_CLAIM,
    headroomMb: CLUSTER_MB,
    knowsHeadroom: true,
    progress: job.stages.map(progress),
  };
}

function measurements({ job }: Situation, { stage: { type, count }, settings }: Attempt): Partial<Attempt> {
  const inputBytes = job.inputBytes / count;
  const inputMb = inputBytes / BYTES_PER_MB;
  const records = 1000;
  const heldMb = type === 'map' ? settings.sortMb : settings.retainedInputPercent > 0 ? inputMb : 0;
  const fits = inputMb < settings.sortMb * settings.spillPercent;
  const rssMb = 100 + Math.min(settings.heapMb, heldMb + 120);
  return {
    confirmed: true,
    inputBytes,
    liveHeapMb: heldMb + 30,
    nonHeapMb: 100,
    committedHeapMb: settings.heapMb,
    peakRssMb: rssMb,
    meanRssMb: rssMb,
    outputBytes: inputBytes,
    outputRecords: records,
    shuffledRecords: records,
    spilledRecords: type === 'map' ? records * (fits ? 1 : 2) : heldMb > 0 ? 0 : records,
  };
}

export const indexOf = ({ taskId }: { taskId: string }) => parseTaskId(taskId)!.index;

/** Plays Hadoop against a real tuner, a second at a time, until the job ends. Throws if it never does. */
export function playJob(script: Script = {}) {
  const { seed = 1, noise = 0.03, timeMs = () => 10_000, fate, granted = () => true } = script;
  const situation = situationOf(script);
  const { job, cluster } = situation;
  const phases = { map: progressOf(situation, MAPS), reduce: progressOf(situation, REDUCERS) };
  const random = createRandom(seed);
  const decisions: Decision[] = [];
  const attempts: Attempt[] = [];
  const needsMs = new Map<Attempt, number>();
  const newTuner = () =>
    new JobTuner({
      job,
      cluster,
      random,
      lessons: script.lessons ?? {},
      rulesFor: MAPREDUCE.rulesFor,
      userValuesOf: perStage(job, ({ type }) => ({ ...noUserValues(), forAll: script.userValues?.[type] ?? {} })),
      rescueLimits: { containerMb: CLUSTER_MB, factor: 2 },
      explain: (decision) => decisions.push(decision),
    });

  function launch(type: TaskType, index: number, choice?: Choice): void {
    const { own } = phases[type].stage;
    const sizeMb = (choice?.settings ?? own).containerMb;
    if (sizeMb > situation.headroomMb || !granted(choice, situation.nowMs)) return;
    const phase = phases[type];
    const taskId = taskIdOf(JOB_ID, type, index);
    const report = AttemptReport.create({
      attemptId: `${taskId}_${attempts.length}`,
      startMs: situation.nowMs,
      containerMb: sizeMb,
    });
    const attempt = newAttempt(report, { taskId, stage: phase.stage, isFirst: !phase.latest.has(taskId) }, choice);
    Object.assign(attempt, measurements(situation, attempt));
    needsMs.set(attempt, timeMs(attempt.settings, attempt) * Math.exp(noise * normal(random)));
    attempts.push(attempt);
    situation.headroomMb -= sizeMb;
    phase.running = [...phase.running, attempt];
    phase.latest = new Map(phase.latest).set(taskId, attempt);
    phase.retryingTaskIds = phase.retryingTaskIds.filter((id) => id !== taskId);
  }

  function advance(attempt: Attempt): void {
    const phase = phases[attempt.stage.type];
    const blocked = script.barrier && phases.map.latest.size < phases.map.stage.count;
    const totalMs = blocked ? Infinity : (needsMs.get(attempt) ?? 0);
    attempt.durationMs = Math.min(totalMs, situation.nowMs - attempt.startMs);
    attempt.cpuMs = attempt.durationMs * 0.8;
    if (attempt.durationMs < totalMs) return;
    Object.assign(attempt, { state: 'succeeded' }, fate?.(attempt));
    situation.headroomMb += attempt.settings.containerMb;
    phase.running = phase.running.filter((other) => other !== attempt);
    phase.ended = [...phase.ended, attempt];
    attempt.diedUnderOurSettings = attempt.state === 'forgiven';
    if (attempt.state === 'succeeded' && !attempt.choice) phase.baseline = [...phase.baseline, attempt];
    if (attempt.state === 'succeeded') phase.succeeded = ++phase.completed;
    else phase.retryingTaskIds = [...phase.retryingTaskIds, attempt.taskId];
  }

  let tuner = newTuner();
  const left = () => sum(TASK_TYPES.map((type) => phases[type].stage.count - phases[type].completed));
  for (let step = 0; left() > 0; step++) {
    if (step > MOST_STEPS) throw new Error('The job stalled');
    if (situation.nowMs === script.restartAtMs) tuner = newTuner();
    const { completed } = phases.map;
    const bytes = (completed * job.largestSplitBytes) / phases.reduce.stage.count;
    phases.map.partitions = {
      tasks: completed,
      inputBytes: completed * job.largestSplitBytes,
      bytes: Array.from({ length: phases.reduce.stage.count }, () => bytes),
    };
    const fresh = (type: TaskType) => phases[type].stage.count - phases[type].latest.size;
    phases.map.waiting = fresh('map');
    phases.reduce.waiting = completed > 0 ? fresh('reduce') : 0;
    const { launches } = tuner.plan(situation);
    for (const type of TASK_TYPES) {
      for (const id of phases[type].retryingTaskIds) launch(type, indexOf({ taskId: id }));
      for (const { choice, count } of launches?.find(({ stage }) => stage.type === type)?.batches ?? [
        { count: phases[type].waiting },
      ]) {
        for (let task = 0; task < count && fresh(type) > 0; task++) launch(type, phases[type].latest.size, choice);
      }
    }
    situation.nowMs += script.stepMs ?? STEP_MS;
    [...phases.map.running, ...phases.reduce.running].forEach(advance);
  }

  tuner.settle(situation);
  const resultOf = (type: TaskType) => {
    const strategy = tuner.strategyOf(phases[type].stage);
    return {
      attempts: attempts.filter((attempt) => attempt.stage.type === type),
      best: strategy.best(situation),
      progress: strategy.progress?.(situation),
      // As the store would give it back.
      lesson: (JSON.parse(JSON.stringify([strategy.lesson(situation)])) as (Lesson | null)[])[0] ?? undefined,
      said: (rule: string) =>
        decisions.filter((one) => one.stage?.type === type && one.rule.startsWith(rule)).map(({ message }) => message),
    };
  };
  return { situation, map: resultOf('map'), reduce: resultOf('reduce') };
}
