import { badInput } from '../../../../shared/errors.js';
import { type Random, shuffled } from '../../../../shared/random.js';
import { mean, standardDeviation } from '../../../../shared/statistics.js';
import { type Dataset, valuesOf } from './dataset.js';
import { encode, fitEncoding, type TailScale, widthOf } from './encoding.js';
import { missesOf, type TrainingSet } from './learners/learner.js';
import { assignFolds, countGroups } from './splits.js';

const MOST_INPUTS = 500;

/** Models learn the logarithm of time, because settings act by factors and errors are judged in percent. */
export interface TimeScale {
  logCentre: number;
  logSpread: number;
}

/** Encodes the runs and deals them into folds. Everything here is derived from these runs alone. */
export function createTrainingSet(
  dataset: Dataset,
  random: Random,
  onStep: (step: string) => void = () => undefined,
  tails: TailScale = 'logarithmic',
) {
  const { features, runs } = dataset;
  if (countGroups(runs) < 2) throw badInput('Cross-validation needs at least 2 groups of rows; change --group');
  const encodings = features.map((feature, index) => fitEncoding(feature, valuesOf(dataset, index), tails));
  const owners = encodings.flatMap((encoding, index) => new Array<number>(widthOf(encoding)).fill(index));
  if (owners.length > MOST_INPUTS) {
    throw badInput(
      `The columns make ${owners.length} inputs, one for each value of a category, and the limit is ${MOST_INPUTS}; --ignore some`,
    );
  }
  const logTimes = runs.map(({ time }) => Math.log(time));
  const scale: TimeScale = { logCentre: mean(logTimes), logSpread: Math.max(standardDeviation(logTimes), 1e-9) };
  const folds = assignFolds(runs, random);
  const samples = shuffled(runs, random).map(({ values, time, group }) => ({
    inputs: encode(encodings, values),
    target: (Math.log(time) - scale.logCentre) / scale.logSpread,
    fold: folds.get(group) ?? 0,
  }));
  const data: TrainingSet = { samples, owners, parameterNames: features.map(({ name }) => name), random, onStep };
  return { data, encodings, scale };
}

/** The mean absolute percentage error of predictions for the first so many samples. */
export function percentError({ samples }: TrainingSet, predictions: readonly number[], scale: TimeScale): number {
  return 100 * mean(missesOf(samples, predictions).map((miss) => Math.abs(Math.expm1(miss * scale.logSpread))));
}
