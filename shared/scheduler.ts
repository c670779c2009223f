import type { Parameter } from './catalogue.js';
import { type SchedulerLimits, STOCK_LIMITS } from './constraints.js';
import type { Properties } from './hadoop-xml/configuration.js';
import { readValue } from './settings.js';
import { resourceAmount } from './units.js';

/** How asks are rounded. The maxima are apart, because a running job hears them from YARN itself. */
export const SCHEDULER_KEY = {
  scheduler: 'yarn.resourcemanager.scheduler.class',
  minimumMb: 'yarn.scheduler.minimum-allocation-mb',
  fairStepMb: 'yarn.resource-types.memory-mb.increment-allocation',
  oldFairStepMb: 'yarn.scheduler.increment-allocation-mb',
} as const;
export const MAXIMUM_MB_KEY = 'yarn.scheduler.maximum-allocation-mb';
export const MAXIMUM_VCORES_KEY = 'yarn.scheduler.maximum-allocation-vcores';

const schedulerOf = (properties: Properties) => properties[SCHEDULER_KEY.scheduler]?.trim() || 'CapacityScheduler';

export const usesFairScheduler = (properties: Properties) => schedulerOf(properties).includes('FairScheduler');

/** The others never answer a request to resize a running container, and the Fair Scheduler keeps the memory for it. */
export const resizesContainers = (properties: Properties) => schedulerOf(properties).includes('CapacityScheduler');

/** Undefined where the key is unset or Hadoop would throw. */
export function integerAt(properties: Properties, key: string): number | undefined {
  // Of a parameter, readValue needs only the kind.
  const value = readValue({ kind: 'integer' } as Parameter, properties[key] ?? '');
  return Math.abs(value ?? 0) < 2 ** 31 ? value : undefined;
}

/** The limits that `grantedMb` rounds by. A minimum with which no ResourceManager starts counts as unset. */
export function schedulerLimitsOf(properties: Properties): SchedulerLimits {
  const isFair = usesFairScheduler(properties);
  const givenMb = integerAt(properties, SCHEDULER_KEY.minimumMb) ?? -1;
  // Only the Fair Scheduler allows a minimum of 0, and only it has keys for the step.
  const minimumMb = givenMb >= (isFair ? 0 : 1) ? Math.max(1, givenMb) : STOCK_LIMITS.minimumMb;
  const fairStepMb =
    resourceAmount(properties[SCHEDULER_KEY.fairStepMb]) || resourceAmount(properties[SCHEDULER_KEY.oldFairStepMb]);
  return {
    minimumMb,
    stepMb: isFair ? fairStepMb || STOCK_LIMITS.stepMb : minimumMb,
    maximumMb: integerAt(properties, MAXIMUM_MB_KEY) ?? STOCK_LIMITS.maximumMb,
    maximumVcores: integerAt(properties, MAXIMUM_VCORES_KEY) ?? STOCK_LIMITS.maximumVcores,
  };
}
