import { groupBy } from '../../../../shared/group-by.js';
import { type Random, shuffled } from '../../../../shared/random.js';
import type { TimedRun } from './dataset.js';

export const FOLDS = 5;

export function countGroups(runs: readonly TimedRun[]): number {
  return new Set(runs.map(({ group }) => group)).size;
}

function shuffledGroups(runs: readonly TimedRun[], random: Random): TimedRun[][] {
  return shuffled([...groupBy(runs, ({ group }) => group).values()], random);
}

/** Draws whole groups until they hold about `share` of the runs. Each side gets at least one group. */
export function drawShare(
  runs: readonly TimedRun[],
  share: number,
  random: Random,
): Record<'drawn' | 'rest', TimedRun[]> {
  const groups = shuffledGroups(runs, random);
  let [taken, size] = [0, 0];
  for (const { length } of groups.slice(0, -1)) {
    if (taken > 0 && size + length / 2 > share * runs.length) break;
    taken++;
    size += length;
  }
  return { drawn: groups.slice(0, taken).flat(), rest: groups.slice(taken).flat() };
}

/** The fold of each group. Every group goes to the fold that is smallest so far. */
export function assignFolds(runs: readonly TimedRun[], random: Random): Map<number, number> {
  const sizes = new Array<number>(FOLDS).fill(0);
  const folds = new Map<number, number>();
  for (const members of shuffledGroups(runs, random)) {
    const fold = sizes.indexOf(Math.min(...sizes));
    sizes[fold] = (sizes[fold] ?? 0) + members.length;
    folds.set(members[0]?.group ?? 0, fold);
  }
  return folds;
}
