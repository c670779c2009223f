import { type History, lowestMeasured, type SearchMethod, madeSafe, REDRAWS } from './method.js';
import { uniformPoint } from './sampling.js';
import type { Point } from './search.js';

/**
 * Uniform draws: the baseline that any other method has to beat. A method that needs no memory but the outcomes adds
 * only its own `draw`, which gives nothing while it has no better idea.
 */
export function randomSearch(history: History, draw?: (history: History) => Point | undefined): SearchMethod {
  const { bounds, outcomes, openingTrials, random, isSafe } = history;
  function safePoint(): Point[] {
    for (let tries = 0; tries < REDRAWS; tries++) {
      const point = (outcomes.length < openingTrials ? undefined : draw?.(history)) ?? uniformPoint(bounds, random);
      if (isSafe(point)) return [point];
    }
    return madeSafe(uniformPoint(bounds, random), bounds, history);
  }
  return {
    propose: (count) => Array.from({ length: count }, safePoint).flat(),
    best: () => lowestMeasured(history),
    save: () => null,
  };
}
