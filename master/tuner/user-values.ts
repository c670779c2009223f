import type { Field, TaskSettings } from '../../shared/catalogue.js';
import { grantedMb, LEAST_NON_HEAP_MB, type SchedulerLimits } from '../../shared/constraints.js';
import type { TaskType } from '../../shared/hadoop-ids.js';
import { DEFAULT_HEAP_RATIO } from '../../shared/job-settings.js';

/** Values set through the parameter API. They beat the tuner's. */
export interface UserValues {
  byType: Record<TaskType, Partial<TaskSettings>>;
  /** By task id, over those of its type. */
  byTask: Map<string, Partial<TaskSettings>>;
}

export function noUserValues(): UserValues {
  return { byType: { map: {}, reduce: {} }, byTask: new Map() };
}

export function userValuesFor(user: UserValues, type: TaskType, taskId: string): Partial<TaskSettings> {
  return { ...user.byType[type], ...user.byTask.get(taskId) };
}

/** Fields that leave the tuner's sizes sound whatever their value. */
const INDEPENDENT_FIELDS: readonly Field[] = [
  'vcores',
  'hugePages',
  'compiler',
  'spillPercent',
  'sortFactor',
  'parallelCopies',
  'inMemoryMergeCount',
];

export function leavesSizes(values: Partial<TaskSettings>): boolean {
  return (Object.keys(values) as Field[]).every((field) => INDEPENDENT_FIELDS.includes(field));
}

/**
 * The user's values over the tuner's. Heap, buffers and container only work as a set, so a user who sets one of them
 * starts from the job's own; a heap or a container given alone takes the other with it, in the job's own proportion.
 */
export function withUserValues(
  tuned: TaskSettings,
  own: TaskSettings,
  values: Partial<TaskSettings>,
  limits: SchedulerLimits,
): TaskSettings {
  const base = leavesSizes(values) ? tuned : own;
  const heapShare = Math.min(own.heapMb / own.containerMb, DEFAULT_HEAP_RATIO);
  const { containerMb, heapMb } = values;
  if (containerMb !== undefined && heapMb === undefined) {
    return {
      ...base,
      ...values,
      heapMb: Math.floor(Math.min(containerMb * heapShare, containerMb - LEAST_NON_HEAP_MB)),
    };
  }
  if (heapMb !== undefined && containerMb === undefined) {
    return {
      ...base,
      ...values,
      containerMb: Math.max(own.containerMb, grantedMb(heapMb / DEFAULT_HEAP_RATIO, limits)),
    };
  }
  return { ...base, ...values };
}
