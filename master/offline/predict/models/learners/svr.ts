import { sum } from '../../../../../shared/statistics.js';
import { binInputs } from './bins.js';
import { Booster } from './boosted-trees.js';
import { absoluteError, type Example, foldsOf, type Learner, samplingNotes, type TrainingSet } from './learner.js';
import { addScaled } from './least-squares.js';
import { solveSvr, type SvrSolution } from './smo.js';

export interface SvrFit {
  /** The kernel is exp(-squared distance) between inputs multiplied by these. */
  scales: number[];
  /** The scaled support vectors, one after another. */
  vectors: number[];
  weights: number[];
  bias: number;
}

/** `focus` is the power of its relevance by which a parameter counts in the distance: at 0 all count alike. */
const GRID = {
  focus: [0, 0.5, 1],
  gamma: [0.003, 0.01, 0.03, 0.1, 0.25, 0.6, 1.5, 4, 10],
  cost: [0.3, 1, 3, 10, 30, 100],
  epsilon: [0.01, 0.03, 0.1, 0.3],
};
type Settings = Record<keyof typeof GRID, number>;
const START: Settings = { focus: 0.5, gamma: 0.25, cost: 3, epsilon: 0.03 };
/** A move on the grid must cut the error by this share; smaller gains are noise, and cost time. */
const LEAST_PROGRESS = 0.003;
const MOST_STEPS_PER_ROW = 15;
const MOST_TUNING_ROWS = 1000;
/** The kernel of this many rows takes 100 MB. */
const MOST_ROWS = 5000;

/** From `first` to the vector that starts at `offset` in `second`. */
function squaredDistance(first: Float64Array, second: ArrayLike<number>, offset = 0): number {
  let total = 0;
  for (let i = 0; i < first.length; i++) {
    const difference = (first[i] ?? 0) - (second[offset + i] ?? 0);
    total += difference * difference;
  }
  return total;
}

function scaled(inputs: Float64Array, scales: readonly number[]): Float64Array {
  return inputs.map((value, index) => value * (scales[index] ?? 0));
}

export function rbfKernel(samples: readonly Example[], scales: readonly number[]): Float32Array[] {
  const points = samples.map(({ inputs }) => scaled(inputs, scales));
  const kernel = points.map(() => new Float32Array(points.length));
  points.forEach((point, i) => {
    const row = kernel[i] as Float32Array;
    for (let j = 0; j <= i; j++) {
      row[j] = (kernel[j] as Float32Array)[i] = Math.exp(-squaredDistance(point, points[j] as Float64Array));
    }
  });
  return kernel;
}

export function keepSupportVectors(samples: readonly Example[], scales: number[], solution: SvrSolution): SvrFit {
  const { weights, bias } = solution;
  const vectors = samples.flatMap(({ inputs }, row) => (weights[row] === 0 ? [] : [...scaled(inputs, scales)]));
  return { scales, vectors, weights: [...weights].filter((weight) => weight !== 0), bias };
}

function predict({ scales, vectors, weights, bias }: SvrFit, inputs: Float64Array): number {
  const point = scaled(inputs, scales);
  const similarityTo = (vector: number) => Math.exp(-squaredDistance(point, vectors, vector * point.length));
  return weights.reduce((total, weight, vector) => total + weight * similarityTo(vector), bias);
}

/**
 * Gives the scales for any settings. Dozens of idle parameters would drown the few that matter in a plain
 * distance, so a short run of boosted trees says how much each one explains.
 */
function createScaling(samples: readonly Example[], { owners, random }: TrainingSet) {
  const bins = binInputs(samples, owners.length);
  const { gains } = new Booster(
    { samples, bins, usable: [...owners.keys()], random },
    { depth: 4, fewestLeafRows: 3, rate: 0.15 },
  ).addTrees(60);
  const floor = sum(gains) * 1e-4 + Number.EPSILON;
  const relevances = owners.map((owner) => floor + sum(gains.filter((_, input) => owners[input] === owner)));
  const variances = owners.map(
    (_, input) => sum(samples.map(({ inputs }) => (inputs[input] ?? 0) ** 2)) / samples.length,
  );
  return ({ focus, gamma }: Settings) => {
    const emphases = relevances.map((relevance) => relevance ** focus);
    const total = sum(emphases.map((emphasis, input) => emphasis * (variances[input] ?? 0))) || 1;
    return emphases.map((emphasis) => Math.sqrt((gamma * emphasis) / total));
  };
}

/** The mean of the folds' weights is feasible and close to the answer for all rows, so the last fit starts there. */
function solveFolds(samples: readonly Example[], kernel: Float32Array[], { cost, epsilon }: Settings) {
  const targets = Float64Array.from(samples, ({ target }) => target);
  const tolerance = Math.min(epsilon, 0.05);
  const problem = { kernel, targets, cost, epsilon, tolerance, mostSteps: MOST_STEPS_PER_ROW * samples.length };
  const folds = foldsOf(samples);
  const meanWeights = new Float64Array(samples.length);
  const predictions = new Map<number, Float64Array>();
  for (const fold of folds) {
    const solution = solveSvr({ ...problem, isHeldOut: (row) => samples[row]?.fold === fold });
    predictions.set(fold, solution.predictions);
    addScaled(meanWeights, solution.weights, 1 / folds.length);
  }
  return { problem, meanWeights, heldOut: samples.map(({ fold }, row) => predictions.get(fold)?.[row] ?? 0) };
}

/** Walks the grid one axis at a time for as long as the error falls: some 15 of its 648 points. */
function descendGrid(errorOf: (settings: Settings) => number): Settings {
  const tried = new Set([JSON.stringify(START)]);
  let best = { settings: START, error: errorOf(START) };
  const move = (axis: keyof Settings, direction: number) => {
    const value = GRID[axis][GRID[axis].indexOf(best.settings[axis]) + direction];
    const settings = { ...best.settings, [axis]: value };
    if (value === undefined || tried.has(JSON.stringify(settings))) return false;
    tried.add(JSON.stringify(settings));
    const error = errorOf(settings);
    if (error >= best.error * (1 - LEAST_PROGRESS)) return false;
    best = { settings, error };
    return true;
  };
  for (const axis of ['focus', 'gamma', 'cost', 'epsilon', 'gamma', 'cost'] as const) {
    for (const direction of [-1, 1]) while (move(axis, direction));
  }
  return best.settings;
}

/** Epsilon support vector regression with a radial basis kernel. */
export const svr: Learner<SvrFit> = {
  predict,
  train(data) {
    const samples = data.samples.slice(0, MOST_ROWS);
    const tuning = samples.slice(0, MOST_TUNING_ROWS);
    const scalesFor = createScaling(samples, data);
    let latest = { key: '', kernel: [] as Float32Array[] };
    const settings = descendGrid((candidate) => {
      data.onStep(`svr: trying gamma ${candidate.gamma} and cost ${candidate.cost}`);
      const key = `${candidate.focus} ${candidate.gamma}`;
      if (key !== latest.key) latest = { key, kernel: rbfKernel(tuning, scalesFor(candidate)) };
      return absoluteError(tuning, solveFolds(tuning, latest.kernel, candidate).heldOut);
    });
    data.onStep(`svr: fitting ${samples.length} rows`);
    const scales = scalesFor(settings);
    const { problem, meanWeights, heldOut } = solveFolds(samples, rbfKernel(samples, scales), settings);
    const solution = solveSvr({ ...problem, start: meanWeights });
    return {
      fit: keepSupportVectors(samples, scales, solution),
      heldOut,
      settings,
      notes: [...samplingNotes('tuned', MOST_TUNING_ROWS, data), ...samplingNotes('fitted', MOST_ROWS, data)],
    };
  },
};
