import type { Field } from '../../../shared/catalogue.js';
import { quantile } from '../../../shared/statistics.js';
import type { Attempt } from '../../domain/attempt.js';
import type { Point } from '../search/search.js';
import { MEMORY_FIELD } from './space.js';

/** The paper's bounds on how much of its memory a task should use. */
const UNDER_USED_SHARE = 0.5;
const OVER_USED_SHARE = 0.9;

export interface AttemptAtPoint {
  point: Point;
  attempt: Attempt;
}

export interface Narrowing {
  field: Field;
  side: 'lower' | 'upper';
  /** The new bound, as a coordinate. */
  share: number;
  trials: number;
  /** Completes "3 trials ...". */
  symptom: string;
}

const PERCENTILE = 0.8;
/** A percentile of fewer says little, and bounds never widen again. */
const LEAST_TRIALS = 3;

const memoryUse = ({ peakRssMb, settings }: Attempt) => peakRssMb / settings.containerMb;

/** Whether it wrote more than the least it could: its output once if it sorts, and else nothing. */
function spilledAgain(attempt: Attempt): boolean {
  const { stage, spilledRecords, outputRecords, combineInputRecords, combineOutputRecords } = attempt;
  if (stage.outputs.length === 0) return spilledRecords > 0;
  return spilledRecords > (combineOutputRecords || outputRecords) || combineInputRecords > outputRecords;
}

type Rule = Pick<Narrowing, 'field' | 'side' | 'symptom'> & { shows(attempt: Attempt): boolean };

const rulesFor = (bufferField: Field): Rule[] => [
  {
    field: MEMORY_FIELD,
    side: 'lower',
    symptom: 'used over 90% of their container',
    shows: (attempt) => memoryUse(attempt) > OVER_USED_SHARE,
  },
  {
    field: MEMORY_FIELD,
    side: 'upper',
    symptom: 'used under half of their container',
    shows: (attempt) => attempt.peakRssMb > 0 && memoryUse(attempt) < UNDER_USED_SHARE,
  },
  { field: bufferField, side: 'lower', symptom: 'spilled more than they had to', shows: spilledAgain },
  {
    field: bufferField,
    side: 'upper',
    symptom: 'had room for all their data',
    shows: (attempt) => !spilledAgain(attempt),
  },
];

/**
 * Section 6.2 of the paper: a bound moves to the 80th percentile of the values that showed a symptom. It stops short
 * of the points in `kept`, as a measurement outranks a rule: with a combiner, many small spills can be the cheapest.
 */
export function narrowings(
  bufferField: Field,
  fields: readonly Field[],
  samples: readonly AttemptAtPoint[],
  kept: readonly Point[],
): Narrowing[] {
  return rulesFor(bufferField).flatMap((rule): Narrowing[] => {
    const { field, side, symptom } = rule;
    const dimension = fields.indexOf(field);
    const coordinate = (point: Point) => point[dimension] ?? 0;
    const shown = samples.filter(({ attempt }) => rule.shows(attempt)).map(({ point }) => coordinate(point));
    if (dimension < 0 || shown.length < LEAST_TRIALS) return [];
    const candidates = [quantile(shown, PERCENTILE), ...kept.map(coordinate)];
    const share = side === 'lower' ? Math.min(...candidates) : Math.max(...candidates);
    return [{ field, side, share, trials: shown.length, symptom }];
  });
}
