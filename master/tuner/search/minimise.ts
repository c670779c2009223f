import type { Random } from '../../../shared/random.js';
import { createSearch } from './create-search.js';
import { lowestBy } from './method.js';
import type { Best, Point } from './search.js';

const OPENING_TRIALS = 44;
const TRIALS = 400;

/** The lowest point that two searches find of a cost that is cheap to ask for. Infinity rules a point out. */
export function minimise(dimensions: number, costAt: (point: Point) => number, random: Random): Best | undefined {
  const picks = (['rrs', 'genetic'] as const).flatMap((name) => {
    const search = createSearch(name, { dimensions, random, openingTrials: OPENING_TRIALS, maxTrials: TRIALS });
    for (let trial = 0; trial < TRIALS; trial++) {
      for (const { id, point } of search.ask(1)) {
        const cost = costAt(point);
        search.tell(id, cost < Infinity ? { kind: 'measured', cost } : { kind: 'failed' });
      }
    }
    return search.best() ?? [];
  });
  return lowestBy(picks, ({ estimatedCost }) => estimatedCost);
}
