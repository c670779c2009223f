import type { TaskSettings } from '../../shared/catalogue.js';
import { DEFAULT_HEAP_RATIO, grantedMb, LEAST_NON_HEAP_MB, type SchedulerLimits } from '../../shared/constraints.js';
import type { Stage } from '../domain/job.js';

export type Values = Partial<TaskSettings>;

/** One stage's values from the parameter API. They beat the tuner's. */
export interface UserValues {
  forAll: Values;
  /** By task id, over those for all. */
  byTask: Map<string, Values>;
}

export const noUserValues = (): UserValues => ({ forAll: {}, byTask: new Map() });

export function userValuesFor({ forAll, byTask }: UserValues, taskId: string): Values {
  return { ...forAll, ...byTask.get(taskId) };
}

export function leavesSizes({ parameters }: Stage, values: Values): boolean {
  return parameters.every(({ field, leavesSizes }) => leavesSizes ?? !(field in values));
}

/**
 * The user's values over the tuner's. Heap, buffers and container only work as a set, so a user who sets one of them
 * starts from the job's own; a heap or a container given alone takes the other with it, in the job's own proportion.
 */
export function withUserValues(
  stage: Stage,
  tuned: TaskSettings,
  values: Values,
  limits: SchedulerLimits,
): TaskSettings {
  const { own } = stage;
  const base = leavesSizes(stage, values) ? tuned : own;
  const heapShare = Math.min(own.heapMb / own.containerMb, DEFAULT_HEAP_RATIO);
  const { containerMb, heapMb } = values;
  const settings = { ...base, ...values };
  if (containerMb !== undefined && heapMb === undefined) {
    settings.heapMb = Math.floor(Math.min(containerMb * heapShare, containerMb - LEAST_NON_HEAP_MB));
  } else if (heapMb !== undefined && containerMb === undefined) {
    settings.containerMb = Math.max(own.containerMb, grantedMb(heapMb / DEFAULT_HEAP_RATIO, limits));
  }
  return settings;
}
