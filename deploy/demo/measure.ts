import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { DecisionView, JobDetail } from '../../master/domain/views.js';
import { MronlineError } from '../../shared/errors.js';
import { BYTES_PER_MB } from '../../shared/units.js';
import type { ContainerRecord } from '../sandbox/allocation.js';
import type { CommandLine } from '../sandbox/daemons.js';
import * as records from '../sandbox/records.js';
import { runCommand, type Session } from './commands.js';
import { jobCommand, type Workload } from './workloads.js';

/** Of the successful attempts of one task type, in the order they started. */
export interface TaskFigures {
  /** At the attempt's end. */
  containerMb: number;
  peakResidentMb: number;
  spilledOnce: boolean;
}

/** One run of a job. Every figure is Hadoop's own or the clock's; only the decisions come from the tuner. */
export interface Measurement {
  jobId: string;
  output: string;
  /** From the command's start to its exit, so a tuned run pays for `mronline run`. */
  commandMs: number;
  /** From submission to finish, by the ResourceManager. */
  applicationMs: number;
  /** ApplicationMaster included. */
  gbSeconds: number;
  applicationMasterMb: number;
  peakReservedMb: number;
  spilledRecords: number;
  unsuccessfulAttempts: number;
  maps: TaskFigures[];
  reduces: TaskFigures[];
  checksums: Record<string, string>;
  decisions: DecisionView[];
  notResized?: string;
}

function taskFigures(attempts: records.AttemptRecord[], containers: ContainerRecord[], type: 'MAP' | 'REDUCE') {
  const sizesMb = new Map(containers.map(({ id, memoryMb, lastMemoryMb = memoryMb }) => [id, lastMemoryMb]));
  return attempts
    .filter((attempt) => attempt.type === type && attempt.state === 'SUCCEEDED')
    .map(({ assignedContainerId = '', counters }) => ({
      containerMb: sizesMb.get(assignedContainerId) ?? Number.NaN,
      peakResidentMb: (counters[`${type}_PHYSICAL_MEMORY_BYTES_MAX`] ?? Number.NaN) / BYTES_PER_MB,
      spilledOnce: type === 'MAP' && records.spilledOnce(counters),
    }));
}

/** Runs the job once: under `mronline run` with `runFlags` if those are given, else as it is. The output stays. */
export async function measure(session: Session, workload: Workload, runFlags?: string[]): Promise<Measurement> {
  const { sandbox } = session;
  const output = `/compare/output-${randomUUID()}`;
  const job = jobCommand(sandbox, workload, output);
  const command: CommandLine = runFlags ? ['mronline', 'run', ...runFlags, '--', ...job] : job;

  const startMs = performance.now();
  const [jobId] = await runCommand(session, command);
  const commandMs = performance.now() - startMs;
  if (!jobId) throw new MronlineError('failed', `No job was submitted. See ${sandbox.logFile('clients')}`);

  const { elapsedMs, gbSeconds, peakMb, containers } = await records.readUsage(sandbox, jobId);
  const attempts = await records.readAttempts(sandbox, jobId);
  const { decisions, notResized }: Pick<JobDetail, 'decisions' | 'notResized'> = runFlags
    ? await records.getJson<JobDetail>(`${sandbox.urls.master}/api/v1/jobs/${jobId}`)
    : { decisions: [] };
  return {
    jobId,
    output,
    commandMs,
    applicationMs: elapsedMs,
    gbSeconds,
    applicationMasterMb: containers[0]?.memoryMb ?? Number.NaN,
    peakReservedMb: peakMb,
    spilledRecords: (await records.readCounters(sandbox, jobId)).SPILLED_RECORDS ?? 0,
    unsuccessfulAttempts: attempts.filter(({ state }) => state !== 'SUCCEEDED').length,
    maps: taskFigures(attempts, containers, 'MAP'),
    reduces: taskFigures(attempts, containers, 'REDUCE'),
    checksums: await records.readChecksums(sandbox, output),
    decisions,
    notResized,
  };
}

export function sameOutput(first: Measurement, second: Measurement): boolean {
  return isDeepStrictEqual(first.checksums, second.checksums);
}
