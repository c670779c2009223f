import { badInput } from '../../../../shared/errors.js';
import { maximum, mean, quantile, sum } from '../../../../shared/statistics.js';
import { counted } from '../../../../shared/text.js';
import { type Dataset, FEWEST_RUNS } from './dataset.js';
import { type Holdout, type HoldoutResult, sidesOf } from './holdout.js';
import type { JobTimeModel } from './job-time-model.js';
import type { ModelName } from './learners/registry.js';
import { countGroups } from './splits.js';

export const SPLITS = 5;
const CURVE_SHARES = [0.5, 0.25, 0.125];
/** Learning curves on all five splits would double the time of an evaluation. */
export const CURVE_SPLITS = 2;

export interface EvaluationPlan {
  models: readonly ModelName[];
  seed: number;
  selectFeatures: boolean;
  learningCurves: boolean;
}

/** Errors are in percent. Quartiles are over the test runs of all splits; the rest are means over the splits. */
export interface ModelScore {
  name: ModelName;
  mape: number;
  mapeBySplit: number[];
  minApe: number;
  q1Ape: number;
  medianApe: number;
  q3Ape: number;
  maxApe: number;
  /** The ends of the box plot's whiskers: the furthest errors within 1.5 interquartile ranges of the box. */
  whiskers: [number, number];
  outliers: number;
  r2: number;
  rmse: number;
  trainMs: number;
  predictMs: number;
  /** The share of test runs inside their interval, in percent. */
  coverage: number;
  intervalFactor: number;
  learningCurve: { trainingRows: number; mape: number }[];
  settingsBySplit: JobTimeModel['settings'][];
  notes: string[];
}

/** The largest holdouts come first, so that workers finish at about the same time. */
export function planHoldouts(
  dataset: Dataset,
  { models, seed, selectFeatures, learningCurves }: EvaluationPlan,
): Holdout[] {
  const groups = countGroups(dataset.runs);
  const splitsAt = (share: number) =>
    Array.from({ length: share < 1 ? CURVE_SPLITS : SPLITS }, (_, split) => ({ seed, split, share }));
  const canTrain = (share: number) =>
    splitsAt(share)
      .map((split) => sidesOf(dataset, split).training)
      .every((training) => training.length >= FEWEST_RUNS && countGroups(training) > 1);
  if (!canTrain(1)) {
    const size =
      counted(dataset.runs.length, 'usable row') +
      (groups < dataset.runs.length ? ` in ${counted(groups, 'group')}` : '');
    throw badInput(
      `Too few to evaluate: ${size}. With a fifth held out, ${FEWEST_RUNS} rows in 2 groups must remain for training`,
    );
  }
  return [1, ...(learningCurves ? CURVE_SHARES.filter(canTrain) : [])]
    .flatMap(splitsAt)
    .flatMap((split) => models.toReversed().map((name) => ({ ...split, name, selectFeatures })));
}

const mapeOf = ({ percentErrors }: HoldoutResult) => mean(percentErrors);

function learningCurveOf(results: readonly HoldoutResult[]): ModelScore['learningCurve'] {
  const shares = [...new Set(results.map(({ holdout }) => holdout.share))].sort((a, b) => a - b);
  if (shares.length < 2) return [];
  return shares.map((share) => {
    const atShare = results.filter(({ holdout }) => holdout.share === share && holdout.split < CURVE_SPLITS);
    return {
      trainingRows: Math.round(mean(atShare.map(({ model }) => model.trainingRows))),
      mape: mean(atShare.map(mapeOf)),
    };
  });
}

export function scoreModel(name: ModelName, allResults: readonly HoldoutResult[]): ModelScore {
  const results = allResults.filter(({ holdout }) => holdout.name === name);
  const full = results.filter(({ holdout }) => holdout.share === 1);
  const average = (figure: (result: HoldoutResult) => number) => mean(full.map(figure).filter(Number.isFinite));
  const errors = full.flatMap(({ percentErrors }) => percentErrors);
  const [q1Ape, q3Ape] = [quantile(errors, 0.25), quantile(errors, 0.75)];
  const reach = 1.5 * (q3Ape - q1Ape);
  const usual = errors.filter((error) => error >= q1Ape - reach && error <= q3Ape + reach);
  return {
    name,
    mape: average(mapeOf),
    mapeBySplit: full.map(mapeOf),
    minApe: quantile(errors, 0),
    q1Ape,
    medianApe: quantile(errors, 0.5),
    q3Ape,
    maxApe: maximum(errors),
    whiskers: [quantile(usual, 0), maximum(usual)],
    outliers: errors.length - usual.length,
    r2: average(({ r2 }) => r2),
    rmse: average(({ rmse }) => rmse),
    trainMs: average(({ trainMs }) => trainMs),
    predictMs: average(({ predictMs }) => predictMs),
    coverage: (100 * sum(full.map(({ covered }) => covered))) / errors.length,
    intervalFactor: average(({ model }) => model.intervalFactor),
    learningCurve: learningCurveOf(results),
    settingsBySplit: full.map(({ model }) => model.settings),
    notes: [...new Set(full.flatMap(({ model }) => model.notes))],
  };
}
