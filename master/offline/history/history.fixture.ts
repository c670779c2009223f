import { join } from 'node:path';
import { taskIdOf, type TaskType } from '../../../shared/mapreduce/ids.js';
import { REAL_DATA } from '../../../shared/real-data.fixture.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import { describeFailure } from './describe-failure.js';
import { blankJob, countInState, type FinishedAttempt, type FinishedJob } from './finished-job.js';
import { readHistory } from './read-history.js';
import type { HistoryItem, HistoryOptions } from './reading.js';

/** Histories from other people's clusters. They are not ours to ship, so tests skip without them. */
export const REAL_HISTORIES = join(REAL_DATA, 'history');
export const JOB_ID = 'job_1700000000000_0001';
export const LAUNCH_MS = 1_700_000_100_000;
export const MB = BYTES_PER_MB;

export async function itemsIn(source: string, options?: HistoryOptions) {
  const items: HistoryItem[] = [];
  for await (const item of readHistory(source, options)) items.push(item);
  return items;
}

/** Throws on a problem. */
export async function jobsIn(source: string, options?: HistoryOptions) {
  return (await itemsIn(source, options)).flatMap((item) => {
    if (item.kind === 'problem') throw new Error(`${item.source}: ${item.message}`);
    return item.kind === 'job' ? [item.job] : [];
  });
}

export interface AttemptSketch extends Partial<FinishedAttempt> {
  /** Seconds after the job's launch. */
  at?: number;
  seconds?: number;
  /** Makes it a failed attempt. */
  error?: string;
}

/** Healthy unless sketched otherwise: two minutes on 128 MB in 700 MB of memory. Reducers start after 120 s. */
export function attempts(
  type: TaskType,
  count: number,
  sketch: AttemptSketch | ((index: number) => AttemptSketch) = {},
) {
  return Array.from({ length: count }, (_, index): FinishedAttempt => {
    const {
      at = type === 'map' ? 0 : 120,
      seconds = 120,
      error,
      counters,
      ...rest
    } = typeof sketch === 'function' ? sketch(index) : sketch;
    const startMs = LAUNCH_MS + at * 1000;
    return {
      id: `${taskIdOf(JOB_ID, type, index).replace('task', 'attempt')}_${error === undefined ? 1 : 0}`,
      type,
      state: error === undefined ? 'SUCCEEDED' : 'FAILED',
      node: `node${index % 4}`,
      startMs,
      finishMs: startMs + seconds * 1000,
      ...(error !== undefined && { failure: describeFailure(error) }),
      ...rest,
      counters: {
        [type === 'map' ? 'STORAGE_BYTES_READ' : 'REDUCE_SHUFFLE_BYTES']: 128 * MB,
        PEAK_PHYSICAL_BYTES: 700 * MB,
        CPU_MILLISECONDS: seconds * 900,
        GC_TIME_MILLIS: seconds * 10,
        ...counters,
      },
    };
  });
}

/** A job of these attempts. It succeeded if each of its tasks did. */
export function jobOf(
  all: FinishedAttempt[],
  configuration: Record<string, string | number> = {},
  rest: Partial<FinishedJob> = {},
): FinishedJob {
  const tasks = (type: TaskType) =>
    new Set(all.filter((one) => one.type === type).map(({ id }) => id.replace(/_\d+$/, ''))).size;
  const given = { 'mapreduce.task.timeout': 600_000, ...configuration };
  return {
    ...blankJob('a test'),
    id: JOB_ID,
    name: 'nightly report',
    user: 'etl',
    queue: 'default',
    masterStarts: 1,
    state: countInState(all, 'SUCCEEDED') === tasks('map') + tasks('reduce') ? 'SUCCEEDED' : 'FAILED',
    submitMs: LAUNCH_MS - 5000,
    launchMs: LAUNCH_MS,
    finishMs: all.reduce((last, { finishMs }) => Math.max(last, finishMs), LAUNCH_MS),
    maps: tasks('map'),
    reduces: tasks('reduce'),
    failedAttempts: countInState(all, 'FAILED'),
    killedAttempts: countInState(all, 'KILLED'),
    attempts: all,
    configuration: Object.fromEntries(Object.entries(given).map(([key, value]) => [key, String(value)])),
    ...rest,
  };
}
