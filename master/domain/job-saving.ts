import type { JobSummary } from './views.js';

/** A share of what its tasks reserved. Both kinds are estimates. Only a comparison of two runs is a measurement. */
export function savingOf(job: JobSummary): { share: number; word: 'saved' | 'added' | 'possible' } | undefined {
  if (job.harm) return undefined;
  const saved = 1 - job.taskGbSeconds / job.ownSizeGbSeconds;
  if (Math.abs(saved) >= 0.005) return { share: Math.abs(saved), word: saved > 0 ? 'saved' : 'added' };
  const possible = Math.min(1, (job.advisedGbSeconds ?? 0) / job.taskGbSeconds);
  return possible >= 0.005 ? { share: possible, word: 'possible' } : undefined;
}

/** By its tasks and its ApplicationMaster together. */
export function savedGbSecondsOf(job: JobSummary): number {
  return job.ownSizeGbSeconds - job.taskGbSeconds + (job.applicationMasterSavedGbSeconds ?? 0);
}

/** What replaces the savings in the record of a job that tuning may have failed. */
export function noClaimedSaving({ taskGbSeconds }: JobSummary) {
  return { ownSizeGbSeconds: taskGbSeconds, applicationMasterSavedGbSeconds: undefined };
}
