import { BYTES_PER_MB } from '../../shared/units.js';
import { spilledOnce } from '../sandbox/records.js';
import type { RunRecords } from './timed-run.js';

/** Of the successful attempts of one task type, in the order they started. */
function taskFigures({ attempts, usage }: RunRecords['jobs'][number], type: 'MAP' | 'REDUCE') {
  const sizesMb = new Map(usage.containers.map(({ id, memoryMb, lastMemoryMb = memoryMb }) => [id, lastMemoryMb]));
  return attempts
    .filter((attempt) => attempt.type === type && attempt.state === 'SUCCEEDED')
    .map(({ assignedContainerId = '', counters }) => ({
      /** At the attempt's end. */
      containerMb: sizesMb.get(assignedContainerId) ?? Number.NaN,
      peakResidentMb: (counters[`${type}_PHYSICAL_MEMORY_BYTES_MAX`] ?? Number.NaN) / BYTES_PER_MB,
      spilledOnce: type === 'MAP' && spilledOnce(counters),
    }));
}

/** A run of a single job, as `demo --json` prints it. Only the decisions come from the tuner. */
export function measurementOf({ jobs: [job], ...run }: RunRecords) {
  if (!job) throw new Error('A run has at least one job.');
  const [applicationMaster] = job.usage.containers;
  return {
    jobId: job.id,
    output: run.output,
    commandMs: run.commandMs,
    applicationMs: run.applicationMs,
    gbSeconds: run.gbSeconds,
    applicationMasterMb: applicationMaster?.memoryMb ?? Number.NaN,
    applicationMasterLastMb: applicationMaster?.lastMemoryMb ?? applicationMaster?.memoryMb ?? Number.NaN,
    peakReservedMb: job.usage.peakMb,
    spilledRecords: run.spilledRecords,
    unsuccessfulAttempts: run.unsuccessfulAttempts,
    maps: taskFigures(job, 'MAP'),
    reduces: taskFigures(job, 'REDUCE'),
    checksums: run.checksums,
    decisions: job.detail?.decisions ?? [],
    notResized: job.detail?.notResized,
  };
}

export type Measurement = ReturnType<typeof measurementOf>;
export type TaskFigures = Measurement['maps'][number];
