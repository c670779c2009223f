import { BYTES_PER_MB, formatBytes } from '../../shared/units.js';
import { webHdfsUrl } from '../sandbox/records.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { example, runUntimed, type Session } from './commands.js';
import { freshOutput, type RunRequest } from './timed-run.js';

const TERASORT_ROW_BYTES = 100;

/** One of Hadoop's example jobs, and the size to run it at. */
export interface Workload {
  name: 'terasort' | 'wordcount';
  maps: number;
  /** Each map's input. */
  mapMb: number;
  reducers: number;
}

export function inputOf({ name, maps, mapMb }: Workload): string {
  return `/compare/${name}-${maps}x${mapMb}`;
}

export function inputBytesOf({ maps, mapMb }: Workload): number {
  return maps * mapMb * BYTES_PER_MB;
}

export function describeWorkload(workload: Workload): string {
  const { name, maps, mapMb, reducers } = workload;
  const title = name === 'terasort' ? 'TeraSort' : 'Word count';
  return `${title} of ${formatBytes(inputBytesOf(workload))} (maps: ${maps} of ${mapMb} MB, reducers: ${reducers})`;
}

export function requestFor(sandbox: Sandbox, workload: Workload, runFlags?: string[]): RunRequest {
  const output = freshOutput();
  const reducers = `-Dmapreduce.job.reduces=${workload.reducers}`;
  return { command: example(sandbox, workload.name, reducers, inputOf(workload), output), output, runFlags };
}

export async function removeFromHdfs(sandbox: Sandbox, path: string): Promise<void> {
  await fetch(`${webHdfsUrl(sandbox, path, 'DELETE')}&recursive=true`, { method: 'DELETE' });
}

/** A block for each map. */
export function blockSizeOption({ mapMb }: Workload): string {
  return `-Ddfs.blocksize=${mapMb * BYTES_PER_MB}`;
}

export async function writeSortInput(session: Session, workload: Workload): Promise<void> {
  session.report?.(`Writing ${formatBytes(inputBytesOf(workload))} of input`);
  // Each writer's file must be a whole number of blocks.
  const writers = workload.maps % 2 === 0 ? 2 : 1;
  const rows = writers * Math.floor(inputBytesOf(workload) / writers / TERASORT_ROW_BYTES);
  const flags = [blockSizeOption(workload), `-Dmapreduce.job.maps=${writers}`, '-Dmapreduce.map.speculative=false'];
  await runUntimed(session, example(session.sandbox, 'teragen', ...flags, String(rows), inputOf(workload)));
}
