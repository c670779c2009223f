import type { Random } from '../../../../../shared/random.js';
import { lowest, mean } from '../../../../../shared/statistics.js';

export interface Example {
  inputs: Float64Array;
  /** The logarithm of time, standardised. */
  target: number;
  fold: number;
}

export interface TrainingSet {
  /** In random order, so that the first so many are a fair sample. */
  samples: readonly Example[];
  /** For each input, the index of the parameter it encodes. Its length is the number of inputs. */
  owners: readonly number[];
  parameterNames: readonly string[];
  random: Random;
  onStep: (step: string) => void;
}

export interface Trained<Fit> {
  /** Plain JSON, which crosses threads and goes into model files as it is. */
  fit: Fit;
  /** For the first so many samples, the prediction made while their fold was held out. */
  heldOut: number[];
  /** What cross-validation chose. */
  settings: Record<string, number | string>;
  /** Each approximation that the size of the data called for. */
  notes: string[];
}

export interface Learner<Fit = unknown> {
  train(data: TrainingSet): Trained<Fit>;
  predict(fit: Fit, inputs: Float64Array): number;
}

export function inputsOf({ owners }: TrainingSet, parameters: readonly number[]): number[] {
  return [...owners.keys()].filter((input) => parameters.includes(owners[input] ?? -1));
}

export function foldsOf(samples: readonly Example[]): number[] {
  return [...new Set(samples.map(({ fold }) => fold))];
}

/** Predicts every sample from a fit to the other folds. */
export function crossValidate(
  samples: readonly Example[],
  fitTo: (training: Example[], heldOutFold: number) => (inputs: Float64Array) => number,
): number[] {
  const predictors = new Map(
    foldsOf(samples).map((heldOutFold) => {
      const training = samples.filter(({ fold }) => fold !== heldOutFold);
      return [heldOutFold, fitTo(training, heldOutFold)];
    }),
  );
  return samples.map(({ inputs, fold }) => predictors.get(fold)?.(inputs) ?? 0);
}

/** Each prediction less its target, for the first so many samples. */
export function missesOf(samples: readonly Example[], predictions: readonly number[]): number[] {
  return predictions.map((prediction, row) => prediction - (samples[row]?.target ?? 0));
}

/** On the logarithm of time this is close to relative error, and one wild run cannot dominate it. */
export function absoluteError(samples: readonly Example[], predictions: readonly number[]): number {
  return mean(missesOf(samples, predictions).map(Math.abs));
}

/** Tries every candidate, and keeps the one whose held-out predictions err least. */
export function chooseSettings<Settings>(
  samples: readonly Example[],
  candidates: readonly Settings[],
  heldOutUnder: (settings: Settings) => number[],
): { settings: Settings; heldOut: number[] } {
  const trials = candidates.map((settings) => ({ settings, heldOut: heldOutUnder(settings) }));
  return lowest(trials, ({ heldOut }) => absoluteError(samples, heldOut));
}

export function samplingNotes(action: string, mostRows: number, { samples }: TrainingSet): string[] {
  return samples.length > mostRows ? [`${action} on a random sample of ${mostRows} rows`] : [];
}
