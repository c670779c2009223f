import { example, type Session } from '../../../deploy/demo/commands.js';
import { freshOutput, type RunRequest } from '../../../deploy/demo/timed-run.js';
import { inputOf, type Workload } from '../../../deploy/demo/workloads.js';
import type { CommandLine } from '../../../deploy/sandbox/daemons.js';
import type { Sandbox } from '../../../deploy/sandbox/sandbox.js';
import { TEST_JOBS_JAR } from '../../../shared/package-files.js';
import { prepareInput } from '../harness/inputs.js';

export const JOB_NAMES = ['terasort', 'wordcount', 'grep', 'bigram', 'inverted-index', 'bbp'] as const;
export type JobName = (typeof JOB_NAMES)[number];

export interface Size {
  maps: number;
  /** One for every four maps, unless this says otherwise. */
  reducers?: number;
  sortMapMb: number;
  textMapMb: number;
  piDigits: number;
  /** Of the table that the tools read. */
  rowsAMap: number;
}

/** How one job is started: with Hadoop's generic options, such as -D, and under `mronline run` if it has flags for that. */
export interface Launch {
  options?: string[];
  runFlags?: string[];
}

export const FULL_SIZE: Size = { maps: 16, sortMapMb: 128, textMapMb: 64, piDigits: 30_000, rowsAMap: 600_000 };
export const QUICK_SIZE: Size = { maps: 4, sortMapMb: 16, textMapMb: 2, piDigits: 4000, rowsAMap: 20_000 };

/** As in the paper's runs of different sizes. */
const MAPS_PER_REDUCER = 4;
const GREP_PATTERN = '[A-Za-z]+tion';

function workloadOf(name: JobName, size: Size): Workload {
  const { maps, sortMapMb, textMapMb } = size;
  // Grep's second job leaves words of equal count in the order it merged them, which only one map fixes.
  const reducers = name === 'grep' ? 1 : (size.reducers ?? Math.ceil(maps / MAPS_PER_REDUCER));
  if (name === 'terasort') return { name, maps, mapMb: sortMapMb, reducers };
  return { name: 'wordcount', maps, mapMb: textMapMb, reducers };
}

export async function prepareJob(session: Session, name: JobName, size: Size): Promise<void> {
  if (name !== 'bbp') await prepareInput(session, workloadOf(name, size));
}

function commandOf(sandbox: Sandbox, name: JobName, size: Size, options: string[], output: string): CommandLine {
  const workload = workloadOf(name, size);
  const args = [`-Dmapreduce.job.reduces=${workload.reducers}`, ...options, inputOf(workload), output];
  switch (name) {
    case 'terasort':
    case 'wordcount':
      return example(sandbox, name, ...args);
    case 'grep':
      return example(sandbox, name, ...args, GREP_PATTERN);
    case 'bigram':
      return ['hadoop', 'jar', TEST_JOBS_JAR, 'mronline.testjobs.Bigram', ...args];
    case 'inverted-index':
      return ['hadoop', 'jar', TEST_JOBS_JAR, 'mronline.testjobs.InvertedIndex', ...args];
    case 'bbp':
      return example(sandbox, name, ...options, '1', String(size.piDigits), String(size.maps), output);
  }
}

export function requestOf(sandbox: Sandbox, name: JobName, size: Size, { options = [], runFlags }: Launch): RunRequest {
  const output = freshOutput();
  return { command: commandOf(sandbox, name, size, options, output), output, runFlags };
}
