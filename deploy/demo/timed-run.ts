// How the demo and the benchmarks run a command and measure it. Every figure is Hadoop's own or the clock's.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { JobDetail } from '../../master/domain/views.js';
import { MronlineError } from '../../shared/errors.js';
import { sum } from '../../shared/statistics.js';
import type { CommandLine } from '../sandbox/daemons.js';
import * as records from '../sandbox/records.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { runCommand, type Session } from './commands.js';

export interface RunRequest {
  command: CommandLine;
  /** The folder in HDFS that it writes. */
  output: string;
  /** For `mronline run`. Without them, the command runs as it is. */
  runFlags?: string[];
}

interface TimedRun extends RunRequest {
  jobIds: string[];
  /** By the clock that Hadoop's records use. */
  exitTimeMs: number;
  /** From the command's start to its exit, so a tuned run pays for `mronline run`. */
  commandMs: number;
}

export function freshOutput(): string {
  return `/compare/output-${randomUUID()}`;
}

export async function timeRun(session: Session, request: RunRequest): Promise<TimedRun> {
  const { command, runFlags } = request;
  const startMs = performance.now();
  const jobIds = await runCommand(session, runFlags ? ['mronline', 'run', ...runFlags, '--', ...command] : command);
  const commandMs = performance.now() - startMs;
  if (jobIds.length > 0) return { ...request, jobIds, exitTimeMs: Date.now(), commandMs };
  throw new MronlineError('failed', `No job was submitted. See ${session.sandbox.logFile('clients')}`);
}

async function readJobRecords(sandbox: Sandbox, id: string, isTuned: boolean) {
  const usage = await records.readUsage(sandbox, id);
  // Hadoop's grep example exits 0 whatever became of its jobs.
  const { state, submitTime, finishTime } = await records.readJob(sandbox, id);
  if (state !== 'SUCCEEDED') throw new MronlineError('failed', `${id} ended as ${state}.`);
  return {
    id,
    submitTime,
    finishTime,
    usage,
    attempts: await records.readAttempts(sandbox, id),
    counters: await records.readCounters(sandbox, id),
    detail: isTuned ? await records.getJson<JobDetail>(`${sandbox.urls.master}/api/v1/jobs/${id}`) : undefined,
  };
}

/** Each job's records, and totals over them. It waits until they have given back every container. The output stays. */
export async function readRun(sandbox: Sandbox, { jobIds, output, runFlags, exitTimeMs, commandMs }: TimedRun) {
  const jobs = await Promise.all(jobIds.map((id) => readJobRecords(sandbox, id, runFlags !== undefined)));
  return {
    jobs,
    output,
    exitTimeMs,
    commandMs,
    /** From submission to finish, by the ResourceManager. */
    applicationMs: sum(jobs.map(({ usage }) => usage.elapsedMs)),
    /** ApplicationMasters included. */
    gbSeconds: sum(jobs.map(({ usage }) => usage.gbSeconds)),
    spilledRecords: sum(jobs.map(({ counters }) => counters.SPILLED_RECORDS ?? 0)),
    unsuccessfulAttempts: jobs.flatMap(({ attempts }) => attempts).filter(({ state }) => state !== 'SUCCEEDED').length,
    checksums: await records.readChecksums(sandbox, output),
  };
}

export type RunRecords = Awaited<ReturnType<typeof readRun>>;

export function sameOutput(first: Pick<RunRecords, 'checksums'>, second: typeof first): boolean {
  return isDeepStrictEqual(first.checksums, second.checksums);
}
