import { randomUUID } from 'node:crypto';
import { cpus } from 'node:os';
import { runCommand, type Session } from '../../../deploy/demo/commands.js';
import { removeFromHdfs } from '../../../deploy/demo/workloads.js';
import type { CommandLine } from '../../../deploy/sandbox/daemons.js';
import * as records from '../../../deploy/sandbox/records.js';
import type { Sandbox } from '../../../deploy/sandbox/sandbox.js';
import type { AttemptView, JobDetail } from '../../../master/domain/views.js';
import { MronlineError } from '../../../shared/errors.js';
import { sum } from '../../../shared/statistics.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import type { Launch } from './arms.js';
import { commandOf, type JobName, type Size } from './jobs.js';
import { machineCpuSeconds } from './machine.js';

/** Of one command, over all the jobs that it submitted. */
export interface Figures {
  jobIds: string[];
  seconds: number;
  /** ApplicationMasters included. */
  gbSeconds: number;
  /** The whole machine's, so clients and daemons count, ours too. */
  cpuSeconds: number;
  cpuUseShare: number;
  spilledRecords: number;
  /** Tasks' peaks over their containers' sizes, weighted by time. */
  residentShare: number;
  /** Only the hook measures it, so it is absent without mronline. */
  liveHeapShare?: number;
  unsuccessfulAttempts: number;
  checksums: Record<string, string>;
}

async function readOurAttempts(sandbox: Sandbox, jobId: string): Promise<AttemptView[]> {
  const { imported, attempts } = await records.getJson<JobDetail>(`${sandbox.urls.master}/api/v1/jobs/${jobId}`);
  if (imported) throw new MronlineError('failed', `${jobId} never reached the master.`);
  return attempts;
}

const heldMbOf = (attempt?: AttemptView) => attempt?.meanContainerMb ?? attempt?.containerMb;

async function readTasks(sandbox: Sandbox, jobId: string, isOurs: boolean) {
  // Grep exits 0 whatever became of its jobs.
  const { state } = await records.readJob(sandbox, jobId);
  if (state !== 'SUCCEEDED') throw new MronlineError('failed', `${jobId} ended as ${state}.`);
  const grantedMb = new Map((await records.readContainers(sandbox, jobId)).map(({ id, memoryMb }) => [id, memoryMb]));
  const ours = new Map((isOurs ? await readOurAttempts(sandbox, jobId) : []).map((attempt) => [attempt.id, attempt]));
  return (await records.readAttempts(sandbox, jobId)).map((attempt) => ({
    succeeded: attempt.state === 'SUCCEEDED',
    durationMs: attempt.finishTime - attempt.startTime,
    // Only the hook knows each size that a container has had.
    containerMb: heldMbOf(ours.get(attempt.id)) ?? grantedMb.get(attempt.assignedContainerId ?? '') ?? 0,
    residentMb: (attempt.counters[`${attempt.type}_PHYSICAL_MEMORY_BYTES_MAX`] ?? 0) / BYTES_PER_MB,
    liveHeapMb: ours.get(attempt.id)?.liveHeapMb ?? 0,
    spilledRecords: attempt.counters.SPILLED_RECORDS ?? 0,
  }));
}

/** Runs a job, and gives the reading of its figures apart, as that would disturb a job that still runs beside it. */
export async function runJob(session: Session, job: JobName, size: Size, { options = [], runFlags }: Launch) {
  const { sandbox } = session;
  const output = `/compare/output-${randomUUID()}`;
  const plain = commandOf(sandbox, job, size, options, output);
  const command: CommandLine = runFlags ? ['mronline', 'run', ...runFlags, '--', ...plain] : plain;
  const [startMs, cpuBeforeSeconds] = [performance.now(), machineCpuSeconds()];
  const jobIds = await runCommand(session, command);
  const seconds = (performance.now() - startMs) / 1000;
  const cpuSeconds = machineCpuSeconds() - cpuBeforeSeconds;
  if (jobIds.length === 0) throw new MronlineError('failed', `No job was submitted. See ${sandbox.logFile('clients')}`);

  return async (): Promise<Figures> => {
    const usages = await Promise.all(jobIds.map((id) => records.readUsage(sandbox, id)));
    const attempts = (await Promise.all(jobIds.map((id) => readTasks(sandbox, id, runFlags !== undefined)))).flat();
    const tasks = attempts.filter(({ succeeded }) => succeeded);
    const overTime = (field: 'containerMb' | 'residentMb' | 'liveHeapMb') =>
      sum(tasks.map((task) => task[field] * task.durationMs));
    const checksums = await records.readChecksums(sandbox, output);
    await removeFromHdfs(sandbox, output);
    return {
      jobIds,
      seconds,
      gbSeconds: sum(usages.map(({ gbSeconds }) => gbSeconds)),
      cpuSeconds,
      cpuUseShare: cpuSeconds / seconds / cpus().length,
      spilledRecords: sum(tasks.map(({ spilledRecords }) => spilledRecords)),
      residentShare: overTime('residentMb') / overTime('containerMb'),
      liveHeapShare: runFlags && overTime('liveHeapMb') / overTime('containerMb'),
      unsuccessfulAttempts: attempts.length - tasks.length,
      checksums,
    };
  };
}
