import type { Attempt } from './situation.js';

/** The job's own settings, but for a container that follows use and a small initial heap. */
export const OWN_RESIZED = 'own, resized';

export function ranAsOwn({ choice }: Pick<Attempt, 'choice'>): boolean {
  return choice === undefined || choice.label === OWN_RESIZED;
}

export const teaches = ({ state, confirmed, seenFromOutside }: Attempt) =>
  state === 'succeeded' && (confirmed || seenFromOutside);
