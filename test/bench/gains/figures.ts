import { cpus } from 'node:os';
import { sum } from '../../../shared/statistics.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import type { MeasuredRun } from '../harness/measure.js';

/** What the results file keeps of a run. */
export interface Figures
  extends Pick<MeasuredRun, 'gbSeconds' | 'cpuSeconds' | 'spilledRecords' | 'unsuccessfulAttempts' | 'checksums'> {
  jobIds: string[];
  seconds: number;
  cpuUseShare: number;
  /** Tasks' peaks over their containers' sizes, weighted by time. */
  residentShare: number;
  /** Only the hook measures it, so it is absent without mronline. */
  liveHeapShare?: number;
}

function successfulAttempts({ usage, attempts, detail }: MeasuredRun['jobs'][number]) {
  const grantedMb = new Map(usage.containers.map(({ id, memoryMb }) => [id, memoryMb]));
  const ours = new Map(detail?.attempts.map((attempt) => [attempt.id, attempt]));
  return attempts
    .filter(({ state }) => state === 'SUCCEEDED')
    .map(({ id, type, startTime, finishTime, assignedContainerId = '', counters }) => {
      const heard = ours.get(id);
      return {
        durationMs: finishTime - startTime,
        // Only the hook knows each size that a container has had.
        containerMb: heard?.meanContainerMb ?? heard?.containerMb ?? grantedMb.get(assignedContainerId) ?? 0,
        residentMb: (counters[`${type}_PHYSICAL_MEMORY_BYTES_MAX`] ?? 0) / BYTES_PER_MB,
        liveHeapMb: heard?.liveHeapMb ?? 0,
      };
    });
}

export function figuresOf(run: MeasuredRun): Figures {
  const { jobs, gbSeconds, cpuSeconds, spilledRecords, unsuccessfulAttempts, checksums } = run;
  const seconds = run.commandMs / 1000;
  const attempts = jobs.flatMap(successfulAttempts);
  const overTime = (field: 'containerMb' | 'residentMb' | 'liveHeapMb') =>
    sum(attempts.map((attempt) => attempt[field] * attempt.durationMs));
  return {
    jobIds: jobs.map(({ id }) => id),
    seconds,
    gbSeconds,
    cpuSeconds,
    cpuUseShare: cpuSeconds / seconds / cpus().length,
    spilledRecords,
    residentShare: overTime('residentMb') / overTime('containerMb'),
    liveHeapShare: jobs[0]?.detail && overTime('liveHeapMb') / overTime('containerMb'),
    unsuccessfulAttempts,
    checksums,
  };
}
