import { createRandom } from '../../../../shared/random.js';
import { mean, sum } from '../../../../shared/statistics.js';
import { type Dataset, withFeatures } from './dataset.js';
import { rankFeatures } from './importance.js';
import { type JobTimeModel, predictTime, trainModel } from './job-time-model.js';
import type { ModelName } from './learners/registry.js';
import { drawShare } from './splits.js';

const TEST_SHARE = 0.2;

export interface Split {
  seed: number;
  /** Every model meets the same rows in the split of the same number. */
  split: number;
  /** How much of the training side is used; below 1 for learning curves. */
  share: number;
}

/** One model on one split. */
export interface Holdout extends Split {
  name: ModelName;
  selectFeatures: boolean;
}

export interface HoldoutResult {
  holdout: Holdout;
  /** Absolute, one for each test run. */
  percentErrors: number[];
  /** NaN when the test runs all took the same time. */
  r2: number;
  rmse: number;
  /** Test runs whose time fell within their interval. */
  covered: number;
  trainMs: number;
  /** For one prediction. */
  predictMs: number;
  model: JobTimeModel;
}

export function sidesOf({ runs }: Dataset, { seed, split, share }: Split) {
  const random = createRandom(seed * 7919 + split);
  const { drawn: test, rest } = drawShare(runs, TEST_SHARE, random);
  return { test, training: share < 1 ? drawShare(rest, share, random).drawn : rest, random };
}

export function errorsOf(observed: readonly number[], predicted: readonly number[]) {
  const misses = observed.map((time, row) => (predicted[row] ?? 0) - time);
  const residualSquares = sum(misses.map((miss) => miss ** 2));
  const centre = mean(observed);
  const totalSquares = sum(observed.map((time) => (time - centre) ** 2));
  return {
    percentErrors: observed.map((time, row) => (100 * Math.abs(misses[row] ?? 0)) / time),
    r2: new Set(observed).size > 1 ? 1 - residualSquares / totalSquares : Number.NaN,
    rmse: Math.sqrt(residualSquares / observed.length),
  };
}

/** Selection, encoding and tuning see the training side only. */
export function runHoldout(dataset: Dataset, holdout: Holdout, nowMs: () => number): HoldoutResult {
  const { test, training, random } = sidesOf(dataset, holdout);
  const startMs = nowMs();
  const names = holdout.selectFeatures
    ? rankFeatures({ ...dataset, runs: training }, random).selected
    : dataset.features.map(({ name }) => name);
  const model = trainModel(withFeatures({ ...dataset, runs: training }, names), { name: holdout.name, random });
  const { runs } = withFeatures({ ...dataset, runs: test }, names);
  const trainedMs = nowMs();
  const predicted = runs.map(({ values }) => predictTime(model, values));
  const predictMs = (nowMs() - trainedMs) / runs.length;
  const observed = runs.map(({ time }) => time);
  const ratios = observed.map((time, row) => time / (predicted[row] ?? 0));
  const covered = ratios.filter((ratio) => Math.max(ratio, 1 / ratio) <= model.intervalFactor).length;
  return { holdout, ...errorsOf(observed, predicted), covered, trainMs: trainedMs - startMs, predictMs, model };
}
