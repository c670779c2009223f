import type { TaskSettings } from '../../shared/catalogue.js';
import { grantedMb, type SchedulerLimits, STOCK_LIMITS } from '../../shared/constraints.js';
import { TASK_TYPES, type TaskType } from '../../shared/hadoop-ids.js';
import { changesJobs, JOB_OPTION_KEYS, readJobOptions } from '../../shared/job-options.js';
import { settingsOfJob } from '../../shared/job-settings.js';
import { stepMbOf } from '../../shared/scheduler.js';
import { maximum, sum } from '../../shared/statistics.js';
import { BYTES_PER_MB, gbSeconds } from '../../shared/units.js';
import type { CounterName } from './counters.js';
import { durationOf, type FinishedAttempt, type FinishedJob } from './finished-job.js';
import { KEY } from './used-configuration.js';

/** A job's maps, or its reducers. */
export interface Stage {
  type: TaskType;
  /** "maps" or "reducers". */
  plural: string;
  attempts: FinishedAttempt[];
  /** The attempts that succeeded. */
  done: FinishedAttempt[];
  /** What they all ran with. Absent without the configuration, for an uber job, and for a job that was tuned. */
  settings: TaskSettings | undefined;
  /** As granted. 0 for an uber job, whose tasks have no containers. */
  containerMb: number;
  /** The sum of the successful attempts' durations. */
  busyMs: number;
  /** How many successful attempts ran at once, on average. At least 1. */
  parallelism: number;
}

/** What several rules need to know of a job, worked out once. */
export interface JobProfile {
  job: FinishedJob;
  stages: Record<TaskType, Stage>;
  /** As the job's configuration gives them, which is the submitting machine's view. */
  limits: SchedulerLimits;
  elapsedMs: number;
  /** Of all attempts' containers, without the ApplicationMaster's. */
  gbSeconds: number;
  /** When the last map ended. */
  mapsEndMs: number;
}

export function numberSetting(job: FinishedJob, key: string, fallback: number): number {
  const value = Number.parseFloat(job.configuration[key] ?? '');
  return Number.isFinite(value) ? value : fallback;
}

export function isOn(job: FinishedJob, key: string, fallback: boolean): boolean {
  return (job.configuration[key]?.toLowerCase() ?? String(fallback)) === 'true';
}

/** The key that gives the Fair Scheduler's step. Hadoop 3's outranks the old one, which every release reads. */
export function fairStepKeyOf({ configuration }: FinishedJob): string {
  return KEY.fairStepMb in configuration ? KEY.fairStepMb : KEY.oldFairStepMb;
}

function limitsOf(job: FinishedJob): SchedulerLimits {
  const sizeMb = (key: string, fallback: number) => Math.max(1, Math.round(numberSetting(job, key, fallback)));
  const minimumMb = sizeMb(KEY.minimumMb, STOCK_LIMITS.minimumMb);
  // A size that the job did run in is within the maximum, whatever the submitting machine believed.
  const ranInMb = TASK_TYPES.filter((type) =>
    job.attempts.some((attempt) => attempt.type === type && attempt.node),
  ).map((type) => settingsOfJob(type, job.configuration).containerMb);
  return {
    minimumMb,
    stepMb: stepMbOf(job.configuration, minimumMb),
    maximumMb: maximum(ranInMb, sizeMb(KEY.maximumMb, STOCK_LIMITS.maximumMb)),
    // No advice changes vcores.
    maximumVcores: Number.POSITIVE_INFINITY,
  };
}

/** From the job's totals, which Hadoop keeps from 2.3 on. */
export function meanContainerMb({ counters }: FinishedJob, type: TaskType): number | undefined {
  const [mbMillis, millis] =
    type === 'map'
      ? [counters.MB_MILLIS_MAPS, counters.MILLIS_MAPS]
      : [counters.MB_MILLIS_REDUCES, counters.MILLIS_REDUCES];
  return mbMillis && millis ? Math.round(mbMillis / millis) : undefined;
}

export function wasTuned({ configuration }: FinishedJob): boolean {
  const { mode } = readJobOptions(configuration);
  return JOB_OPTION_KEYS.some((key) => key in configuration) && changesJobs(mode);
}

function stageOf(job: FinishedJob, type: TaskType, limits: SchedulerLimits): Stage {
  const attempts = job.attempts.filter((attempt) => attempt.type === type);
  const done = attempts.filter(({ state }) => state === 'SUCCEEDED');
  const settings = settingsOfJob(type, job.configuration);
  const measuredMb = meanContainerMb(job, type);
  const resized = measuredMb !== undefined && measuredMb < settings.containerMb;
  const known = Object.keys(job.configuration).length > 0 && !job.uber && !resized && !wasTuned(job);
  const grantMb = grantedMb(settings.containerMb, limits);
  const busyMs = sum(done.map(durationOf));
  const firstMs = done.reduce((earliest, { startMs }) => Math.min(earliest, startMs), Number.POSITIVE_INFINITY);
  const spanMs = maximum(done.map(({ finishMs }) => finishMs)) - firstMs;
  return {
    type,
    plural: type === 'map' ? 'maps' : 'reducers',
    attempts,
    done,
    settings: known ? settings : undefined,
    containerMb: job.uber ? 0 : known ? grantMb : (measuredMb ?? grantMb),
    busyMs,
    parallelism: spanMs > 0 ? Math.max(1, busyMs / spanMs) : 1,
  };
}

export function gbSecondsOf(stage: Stage, attempts: readonly FinishedAttempt[]): number {
  return gbSeconds(stage.containerMb, sum(attempts.map(durationOf)));
}

export function profileOf(job: FinishedJob): JobProfile {
  const limits = limitsOf(job);
  const stages = { map: stageOf(job, 'map', limits), reduce: stageOf(job, 'reduce', limits) };
  return {
    job,
    stages,
    limits,
    elapsedMs: Math.max(0, job.finishMs - job.launchMs),
    gbSeconds: sum(Object.values(stages).map((stage) => gbSecondsOf(stage, stage.attempts))),
    mapsEndMs: maximum(stages.map.attempts.map(({ finishMs }) => finishMs)),
  };
}

export function countOf(attempt: FinishedAttempt, name: CounterName): number {
  return attempt.counters[name] ?? 0;
}

export function totalOf(attempts: readonly FinishedAttempt[], name: CounterName): number {
  return sum(attempts.map((attempt) => countOf(attempt, name)));
}

export function inputBytesOf(attempt: FinishedAttempt): number {
  if (attempt.type === 'reduce') return countOf(attempt, 'REDUCE_SHUFFLE_BYTES');
  return countOf(attempt, 'BYTES_READ') || countOf(attempt, 'STORAGE_BYTES_READ');
}

/** An attempt's duration, less the time a reducer spent waiting for maps. */
export function workMsOf(attempt: FinishedAttempt, { mapsEndMs }: JobProfile): number {
  if (attempt.type === 'map') return durationOf(attempt);
  return Math.max(0, attempt.finishMs - Math.max(attempt.startMs, mapsEndMs));
}

/** The largest sample of any attempt. Before Hadoop 3 only each attempt's last sample is kept. */
export function peakMbOf({ attempts }: Stage, kind: 'PHYSICAL' | 'VIRTUAL'): number {
  const bytes = attempts.map((attempt) =>
    Math.max(countOf(attempt, `PEAK_${kind}_BYTES`), countOf(attempt, `${kind}_MEMORY_BYTES`)),
  );
  return Math.ceil(maximum(bytes) / BYTES_PER_MB);
}
