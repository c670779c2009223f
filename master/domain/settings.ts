import type { TaskSettings } from '../../shared/catalogue.js';
import { keptBufferMb } from '../../shared/constraints.js';
import type { TaskType } from '../../shared/hadoop-ids.js';
import { changesFrom } from '../../shared/settings.js';

/** Whether a task's program can tell these settings from the job's own. */
export function changesProgram(type: TaskType, own: TaskSettings, settings: TaskSettings): boolean {
  return Object.keys(changesFrom(type, own, settings)).some(
    (field) => field !== 'containerMb' && field !== 'initialHeapMb',
  );
}

/** How much less heap the program has under these settings than under the job's own; negative where it has more. */
export function heapTakenMb(type: TaskType, own: TaskSettings, settings: TaskSettings): number {
  const programsMb = (given: TaskSettings) => given.heapMb - keptBufferMb(type, given);
  return programsMb(own) - programsMb(settings);
}
