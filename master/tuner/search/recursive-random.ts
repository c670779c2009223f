import { quantile } from '../../../shared/statistics.js';
import { cheapestFirst, costOf, type History } from './method.js';
import { boxAround, uniformPoint } from './sampling.js';
import type { Point } from './search.js';

const FIRST_SIDE = 0.7;
const SHRINK = 0.65;
const SMALLEST_SIDE = 0.1;
const PROMISING_SHARE = 0.2;

/**
 * Ye and Kalyanaraman's recursive random search. It samples a box around a promising point, moves the box to each
 * improvement and shrinks it after a row of misses. Once the box is small it explores until a sample is promising.
 */
export function nearPromising({ bounds, outcomes, openingTrials, random }: History): Point | undefined {
  const missesToShrink = Math.ceil(openingTrials / 3);
  const explored = cheapestFirst(outcomes.slice(0, openingTrials));
  const promising = quantile(explored.map(costOf), PROMISING_SHARE);
  let [centre] = explored;
  let [side, misses] = [FIRST_SIDE, 0];
  for (const outcome of outcomes.slice(openingTrials)) {
    const cost = costOf(outcome);
    if (!centre) {
      if (cost < Infinity && !(cost > promising)) [centre, side] = [outcome, FIRST_SIDE];
    } else if (cost < costOf(centre)) {
      [centre, misses] = [outcome, 0];
    } else if (++misses === missesToShrink) {
      [side, misses] = [side * SHRINK, 0];
      if (side < SMALLEST_SIDE) centre = undefined;
    }
  }
  return centre && uniformPoint(boxAround(centre.point, side, bounds), random);
}
