import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { FinishedJob } from '../../../master/offline/history/finished-job.js';
import { readHistory } from '../../../master/offline/history/read-history.js';
import { describeSettings, type JobWide } from '../../../master/offline/predict/models/job-wide.js';

export const ARMS = ['defaults', 'thumb', 'tuned'] as const;
export type Arm = (typeof ARMS)[number];

/** Kept as `run.json` in a folder of its own, beside the job's history and configuration. */
export interface SavedRun {
  settings: JobWide;
  /** From the command's start to its exit. */
  seconds: number;
  jobId: string;
  problem?: string;
  /** Only for a run of the comparison. */
  arm?: Arm;
  round?: number;
  outputDigest?: string;
}

export type LoadedRun = SavedRun & { job?: FinishedJob };

/** Trials with equal settings share a run, so every sampler has the same opening. */
export const trialFolder = (directory: string, settings: JobWide) =>
  join(directory, 'runs', describeSettings(settings).replaceAll(/[^\w.=-]+/g, '_'));
export const roundFolder = (directory: string, round: number, arm: Arm) =>
  join(directory, 'runs', `round-${round}-${arm}`);

export async function loadRun(folder: string): Promise<LoadedRun | undefined> {
  if (!existsSync(join(folder, 'run.json'))) return undefined;
  const run: LoadedRun = JSON.parse(await readFile(join(folder, 'run.json'), 'utf8'));
  if (run.problem) return run;
  for await (const item of readHistory(join(folder, `${run.jobId}.jhist`))) if (item.kind === 'job') run.job = item.job;
  return run;
}

export async function loadRuns(directory: string): Promise<LoadedRun[]> {
  const names = await readdir(join(directory, 'runs')).catch(() => []);
  const runs = await Promise.all(names.sort().map((name) => loadRun(join(directory, 'runs', name))));
  return runs.filter((run) => run !== undefined);
}
