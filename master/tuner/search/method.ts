import type { Random } from '../../../shared/random.js';
import { lowest } from '../../../shared/statistics.js';
import { type Box, boxAround, clampInto, samePoint, uniformPoint } from './sampling.js';
import type { Best, Outcome, Point } from './search.js';

/** What a method may read. The search around it keeps this up to date. */
export interface History {
  readonly bounds: Box;
  readonly outcomes: readonly Outcome[];
  readonly pending: ReadonlyMap<number, Point>;
  readonly seeds: readonly Point[];
  readonly openingTrials: number;
  readonly random: Random;
  readonly isSafe: (point: Point) => boolean;
}

/** The part of a search that differs between methods. */
export interface SearchMethod {
  /** Safe points within the bounds. Giving none while none is pending ends the search. */
  propose(count: number): Point[];
  best(): Best | undefined;
  save(): unknown;
}

export interface MeasuredPoint {
  point: Point;
  costs: number[];
}

export const REDRAWS = 100;
const CLOSING_IN = 0.9;

/** Infinity for a trial that did not finish. */
export const costOf = ({ result }: Outcome) => (result.kind === 'measured' ? result.cost : Infinity);

/** Only those that were measured. */
export function cheapestFirst(outcomes: readonly Outcome[]): Outcome[] {
  return outcomes.filter(({ result }) => result.kind === 'measured').sort((one, other) => costOf(one) - costOf(other));
}

/** Points that may be picked: measured, still safe, and never seen to fail. */
export function eligiblePoints({ outcomes, isSafe }: History): MeasuredPoint[] {
  const measured: MeasuredPoint[] = [];
  for (const { point, result } of outcomes) {
    if (result.kind !== 'measured') continue;
    const known = measured.find((other) => samePoint(other.point, point));
    if (known) known.costs.push(result.cost);
    else measured.push({ point, costs: [result.cost] });
  }
  const failed = outcomes.filter(({ result }) => result.kind === 'failed');
  return measured.filter(({ point }) => isSafe(point) && !failed.some((other) => samePoint(other.point, point)));
}

/** Cheapest first, by the estimate. */
export function rankedBy(
  points: readonly MeasuredPoint[],
  estimate: (point: Point, costs: number[]) => number,
): Best[] {
  return points
    .map(({ point, costs }) => ({ point, estimatedCost: estimate(point, costs), measurements: costs.length }))
    .sort((one, other) => one.estimatedCost - other.estimatedCost);
}

export function lowestBy<T>(items: readonly T[], value: (item: T) => number): T | undefined {
  return items.length > 0 ? lowest(items, value) : undefined;
}

/** The pick of a method without a model. Under noise its cost is optimistic, since luck helped it to win. */
export function lowestMeasured(history: History): Best | undefined {
  return rankedBy(eligiblePoints(history), (_, costs) => Math.min(...costs))[0];
}

/** Draws an unsafe point again. A safe region too small to hit by chance is sought ever nearer a known point. */
export function madeSafe(wanted: Point, box: Box, history: History): Point[] {
  let point = clampInto(wanted, box);
  for (let draw = 0; draw < REDRAWS; draw++) {
    if (history.isSafe(point)) return [point];
    point = uniformPoint(box, history.random);
  }
  const known = lowestMeasured(history)?.point ?? history.seeds.find(history.isSafe);
  if (!known) return [];
  for (let draw = 0; draw < REDRAWS; draw++) {
    point = uniformPoint(boxAround(known, CLOSING_IN ** draw, box), history.random);
    if (history.isSafe(point)) return [point];
  }
  return [];
}
