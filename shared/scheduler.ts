import { STOCK_LIMITS } from './constraints.js';
import { resourceAmount } from './job-settings.js';

export const SCHEDULER_KEY = {
  scheduler: 'yarn.resourcemanager.scheduler.class',
  minimumMb: 'yarn.scheduler.minimum-allocation-mb',
  fairStepMb: 'yarn.resource-types.memory-mb.increment-allocation',
  oldFairStepMb: 'yarn.scheduler.increment-allocation-mb',
} as const;

export const isFairScheduler = (className = '') => className.includes('FairScheduler');

/** The others never answer a request to resize a running container, and the Fair Scheduler keeps the memory for it. */
export const resizesContainers = (className = '') => className.trim() === '' || className.includes('CapacityScheduler');

/** What asks are rounded up to. The Capacity Scheduler uses its minimum; the Fair Scheduler has keys for it. */
export function stepMbOf(properties: Readonly<Record<string, string>>, minimumMb: number): number {
  const { scheduler, fairStepMb, oldFairStepMb } = SCHEDULER_KEY;
  if (!isFairScheduler(properties[scheduler])) return Math.max(1, minimumMb);
  return resourceAmount(properties[fairStepMb]) || resourceAmount(properties[oldFairStepMb]) || STOCK_LIMITS.stepMb;
}
