import { badInput } from '../../../../shared/errors.js';
import type { Random } from '../../../../shared/random.js';
import { clamp } from '../../../../shared/statistics.js';
import { listSome } from '../../../../shared/text.js';
import { readBoolean, type Value } from './columns.js';
import type { Dataset } from './dataset.js';
import { type Encoding, encode, type TailScale } from './encoding.js';
import { missesOf } from './learners/learner.js';
import { LEARNERS, type ModelName } from './learners/registry.js';
import { countGroups, FOLDS } from './splits.js';
import { type Cell, indexOfName } from './table.js';
import { createTrainingSet, percentError, type TimeScale } from './training-set.js';

/** The share of runs that an interval is meant to hold. */
export const INTERVAL_LEVEL = 0.9;
/** Far from the data a polynomial overflows, so predictions stay within this many standard deviations. */
const MOST_DEVIATIONS = 12;

/** Plain JSON. */
export interface JobTimeModel {
  name: ModelName;
  target: string;
  trainingRows: number;
  encodings: Encoding[];
  scale: TimeScale;
  fit: unknown;
  settings: Record<string, number | string>;
  /** Of the chosen settings on the training folds, so somewhat hopeful. */
  crossValidatedMape: number;
  /** An interval runs from the prediction divided by this to the prediction multiplied by it. */
  intervalFactor: number;
  notes: string[];
}

export interface Prediction {
  /** In the unit of the target column, as are the ends of the interval. */
  time: number;
  low: number;
  high: number;
  /** One for each parameter that is missing, or outside what the model has seen. */
  warnings: string[];
}

export interface TrainingOptions {
  name: ModelName;
  random: Random;
  onStep?: (step: string) => void;
}

/** These have no squares to bend a logarithm back, as a job that is all overhead until its input is large needs. */
const STRAIGHT_MODELS: readonly ModelName[] = ['mlr', 'mlr-i'];

/** Tunes the model by cross-validation on these runs, then fits it to all of them. */
export function trainModel(dataset: Dataset, options: TrainingOptions): JobTimeModel {
  const model = trainOnScale(dataset, options, 'logarithmic');
  const hasLogarithms = model.encodings.some((encoding) => encoding.kind === 'number' && encoding.logOffset !== null);
  if (!hasLogarithms || !STRAIGHT_MODELS.includes(options.name)) return model;
  const linear = trainOnScale(dataset, options, 'linear');
  return linear.crossValidatedMape < model.crossValidatedMape ? linear : model;
}

function trainOnScale(dataset: Dataset, { name, random, onStep }: TrainingOptions, tails: TailScale): JobTimeModel {
  const { data, encodings, scale } = createTrainingSet(dataset, random, onStep, tails);
  const { fit, heldOut, settings, notes } = LEARNERS[name].train(data);
  const groups = countGroups(dataset.runs);
  return {
    name,
    target: dataset.target,
    trainingRows: dataset.runs.length,
    encodings,
    scale,
    fit,
    settings,
    crossValidatedMape: percentError(data, heldOut.map(bounded), scale),
    intervalFactor: Math.exp(scale.logSpread * conformalBound(missesOf(data.samples, heldOut.map(bounded)))),
    notes: groups < FOLDS ? [...notes, `cross-validated on only ${groups} folds, one for each group`] : notes,
  };
}

function bounded(standardised: number): number {
  return clamp(standardised, -MOST_DEVIATIONS, MOST_DEVIATIONS);
}

/** A new error is as likely to take any rank among the held-out ones, hence the count plus one. */
function conformalBound(errors: readonly number[]): number {
  const sizes = Float64Array.from(errors, Math.abs).sort();
  return sizes[Math.min(Math.ceil((sizes.length + 1) * INTERVAL_LEVEL), sizes.length) - 1] ?? 0;
}

/** The bare prediction, for clean values in the order of the model's encodings. */
export function predictTime({ name, fit, encodings, scale }: JobTimeModel, values: readonly Value[]): number {
  return Math.exp(scale.logCentre + scale.logSpread * bounded(LEARNERS[name].predict(fit, encode(encodings, values))));
}

export function typicalValue(encoding: Encoding): Value {
  return encoding.kind === 'number' ? encoding.typical : (encoding.levels[0] ?? null);
}

/** Predicts a run from its settings, by parameter name. Names that the model does not use are passed over. */
export function predictRun(model: JobTimeModel, settings: Readonly<Record<string, Cell>>): Prediction {
  const names = Object.keys(settings);
  const cells = Object.values(settings);
  const warnings: string[] = [];
  const values = model.encodings.map((encoding) =>
    readSetting(encoding, cells[indexOfName(names, encoding.name)] ?? null, (text) =>
      warnings.push(`${encoding.name} ${text}`),
    ),
  );
  const time = predictTime(model, values);
  return { time, low: time / model.intervalFactor, high: time * model.intervalFactor, warnings };
}

function readSetting(encoding: Encoding, cell: Cell, warn: (text: string) => void): Value {
  if (cell === null) {
    const wasMissingInTraining = encoding.kind === 'number' ? encoding.flagsMissing : encoding.levels.includes(null);
    warn(
      `is not given; taken as ${wasMissingInTraining ? 'missing, as in some training rows' : String(typicalValue(encoding))}`,
    );
    return wasMissingInTraining ? null : typicalValue(encoding);
  }
  if (encoding.kind === 'number') {
    const { name, lowest, highest } = encoding;
    if (typeof cell !== 'number' || !Number.isFinite(cell)) {
      if (!encoding.flagsMissing) throw badInput(`${name} must be a number, not ${listSome([`"${String(cell)}"`])}`);
      warn('is not a number; taken as missing, as in some training rows');
      return null;
    }
    if (cell < lowest || cell > highest) warn(`is ${cell}, outside the range seen (${lowest} to ${highest})`);
    return cell;
  }
  const text = (encoding.kind === 'boolean' ? readBoolean(cell) : undefined) ?? String(cell);
  const known = encoding.levels.filter((level) => typeof level === 'string');
  const level = known[indexOfName(known, text)];
  if (level === undefined) warn(`is ${listSome([text])}, not among the values learnt (${listSome(known, 8)})`);
  return level ?? text;
}
