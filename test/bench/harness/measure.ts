import type { Session } from '../../../deploy/demo/commands.js';
import { readRun, type RunRecords, type RunRequest, timeRun } from '../../../deploy/demo/timed-run.js';
import { MronlineError } from '../../../shared/errors.js';
import { sum } from '../../../shared/statistics.js';
import { machineCpuSeconds } from './machine.js';

export interface MeasuredRun extends RunRecords {
  /** The whole machine's, so clients and daemons count, ours too. */
  cpuSeconds: number;
  /** Without the ApplicationMasters. */
  taskGbSeconds: number;
}

/** Runs a command, and gives the reading of its figures apart, as that would disturb a job that still runs beside it. */
export async function runNowReadLater(session: Session, request: RunRequest): Promise<() => Promise<MeasuredRun>> {
  const cpuBeforeSeconds = machineCpuSeconds();
  const timed = await timeRun(session, request);
  const cpuSeconds = machineCpuSeconds() - cpuBeforeSeconds;

  return async () => {
    const run = await readRun(session.sandbox, timed);
    const unheard = run.jobs.find(({ detail }) => detail?.imported);
    if (unheard) throw new MronlineError('failed', `${unheard.id} never reached the master.`);
    return { ...run, cpuSeconds, taskGbSeconds: sum(run.jobs.map(({ usage }) => usage.taskGbSeconds)) };
  };
}

export async function measure(session: Session, request: RunRequest): Promise<MeasuredRun> {
  const read = await runNowReadLater(session, request);
  return read();
}
