import { createRandom, normal } from '../../../shared/random.js';
import { sum } from '../../../shared/statistics.js';
import { createSearch, type MethodName, type SearchOptions } from './create-search.js';
import type { Point, Search, TrialResult } from './search.js';

export const START = [0.8, 0.8, 0.8];

/** Costs 1 at 0.3 in every dimension, and 4 at START. */
export const bowl = (point: Point) => 1 + 4 * sum(point.map((value) => (value - 0.3) ** 2));

export const measured = (cost: number): TrialResult => ({ kind: 'measured', cost });
export const exactly = (point: Point) => measured(bowl(point));

export function noisily(noise: number, seed: number) {
  const random = createRandom(seed + 500);
  return (point: Point) => measured(bowl(point) * Math.exp(noise * normal(random)));
}

export function searchOf(name: MethodName, options: Partial<SearchOptions> = {}): Search {
  return createSearch(name, { dimensions: 3, random: createRandom(1), seeds: [START], ...options });
}

/** Runs whole waves until that many trials are told or the search ends, and gives the points asked. */
export function drive(search: Search, trials: number, run: (point: Point) => TrialResult = exactly, wave = 4): Point[] {
  const asked: Point[] = [];
  while (asked.length < trials && !search.done) {
    for (const { id, point } of search.ask(Math.min(wave, trials - asked.length))) {
      asked.push(point);
      search.tell(id, run(point));
    }
  }
  return asked;
}
