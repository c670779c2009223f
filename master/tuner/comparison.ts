import { mean, sum } from '../../shared/statistics.js';

/** Shares of cost saved; negative where it costs more. */
export interface Gain {
  estimate: number;
  low: number;
  high: number;
}

/** Two tasks can agree by chance, so the spread starts from this much noise, weighed as two measurements. */
const ASSUMED_NOISE = 0.1;
const ASSUMED_MEASUREMENTS = 2;
const LEAST_GAIN = 0.02;

/** One task shows nothing of how much its like vary. */
const areTooFew = (...sides: (readonly number[])[]) => sides.some(({ length }) => length < 2);

/** Student's t at 97.5%, to within 1% from two degrees of freedom on. */
function studentT(freedom: number): number {
  return 1.96 + 2.4 / freedom + 3 / freedom ** 2 + 3 / freedom ** 3;
}

function logRatio(costs: readonly number[], baseline: readonly number[]) {
  const groups = [costs.map(Math.log), baseline.map(Math.log)] as const;
  const squares = sum(groups.flatMap((logs) => logs.map((value) => (value - mean(logs)) ** 2)));
  const freedom = costs.length + baseline.length - 2 + ASSUMED_MEASUREMENTS;
  const variance = (squares + ASSUMED_MEASUREMENTS * ASSUMED_NOISE ** 2) / freedom;
  const error = Math.sqrt(variance * (1 / costs.length + 1 / baseline.length));
  return { centre: mean(groups[0]) - mean(groups[1]), error, freedom };
}

/**
 * The interval is a 95% one, which leaves at least 90% for the better of two candidates. The costs must not be those
 * by which a search chose among many.
 */
export function gainOver(costs: readonly number[], baseline: readonly number[]): Gain | undefined {
  if (areTooFew(costs, baseline)) return undefined;
  const { centre, error, freedom } = logRatio(costs, baseline);
  const reach = studentT(freedom) * error;
  return { estimate: -Math.expm1(centre), low: -Math.expm1(centre + reach), high: -Math.expm1(centre - reach) };
}

/** Cheaper by more than a standard error, with at least two tasks on each side. */
export function beats(costs: readonly number[], rival: readonly number[]): boolean {
  if (areTooFew(costs, rival)) return false;
  const { centre, error } = logRatio(costs, rival);
  return centre + error < -LEAST_GAIN;
}
