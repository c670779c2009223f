import { GaussianProcess, type Observation } from './gaussian-process.js';
import type { Kernel } from './kernel.js';
import { improveFit, type KernelFit } from './kernel-fit.js';
import { meanAbove } from './normal-tail.js';
import type { Outcome } from './search.js';

/** Survival has a model of its own, since a penalty in the model of cost would bend it far from the cliff. */
export interface Kernels {
  cost: KernelFit;
  survival: KernelFit;
}

/** A model's work is cubic in its samples, so those of cost and those of survival are both limited. */
const MOST_OUTCOMES = 150;
const MOST_FATES = 64;
/** A fit's work in one call is bounded: it sees this many samples, and takes fewer steps the more pairs they make. */
const MOST_FITTED = 80;
const PAIRS_PER_FIT = 10_000;
const MOST_STEPS = 16;
/** Plus or minus this stands for survival or death: a scale that suits the kernel's prior. */
const SURVIVED = 0.5;
/** The edge between survival and death is kept this blurred, so that the search stays clear of it. */
const SURVIVAL_NOISE = 0.2;
const LEAST_SURVIVAL_LENGTH = 0.2;

/** Spread evenly from the first to the last. */
function thinned<T>(items: readonly T[], most: number): T[] {
  return items.filter(
    (_, index) => Math.floor(((index + 1) * most) / items.length) > Math.floor((index * most) / items.length),
  );
}

function measuredSamples(outcomes: readonly Outcome[]): Observation[] {
  return outcomes.flatMap(({ point, result }) =>
    result.kind === 'measured' ? [{ point, value: Math.log(result.cost) }] : [],
  );
}

/** A killed trial gets the log cost that the finished ones predict for it, given that it exceeded its bound. */
function killedSamples(outcomes: readonly Outcome[], finished: GaussianProcess): Observation[] {
  return outcomes.flatMap(({ point, result }) => {
    if (result.kind !== 'killed') return [];
    const { mean, variance } = finished.predict(point);
    const spread = Math.sqrt(variance + finished.kernel.noise ** 2);
    return [{ point, value: mean + spread * meanAbove((Math.log(result.costAtLeast) - mean) / spread) }];
  });
}

function costSamples(outcomes: readonly Outcome[], kernel: Kernel): Observation[] {
  const measured = measuredSamples(outcomes);
  if (measured.length === 0 || !outcomes.some(({ result }) => result.kind === 'killed')) return measured;
  return [...measured, ...killedSamples(outcomes, new GaussianProcess(kernel, measured))];
}

/** None until a trial has failed. A killed trial might yet have died, so it says nothing. */
function survivalSamples(outcomes: readonly Outcome[]): Observation[] {
  const samples = (kind: Outcome['result']['kind'], value: number) =>
    outcomes.filter(({ result }) => result.kind === kind).map(({ point }) => ({ point, value }));
  const deaths = samples('failed', -SURVIVED).slice(-MOST_FATES / 2);
  if (deaths.length === 0) return [];
  return [...deaths, ...thinned(samples('measured', SURVIVED), MOST_FATES - deaths.length)];
}

/** One step for each new outcome, as far as the bound on work allows. */
function advanced(fit: KernelFit, samples: readonly Observation[], newOutcomes: number): KernelFit {
  if (samples.length === 0) return fit;
  return improveFit(fit, samples, Math.min(newOutcomes, MOST_STEPS, Math.floor(PAIRS_PER_FIT / samples.length ** 2)));
}

export function refitted(kernels: Kernels, outcomes: readonly Outcome[], newOutcomes: number): Kernels {
  const survival = advanced(kernels.survival, survivalSamples(outcomes), newOutcomes);
  return {
    cost: advanced(kernels.cost, costSamples(thinned(outcomes, MOST_FITTED), kernels.cost), newOutcomes),
    survival: {
      ...survival,
      lengths: survival.lengths.map((length) => Math.max(length, LEAST_SURVIVAL_LENGTH)),
      noise: SURVIVAL_NOISE,
    },
  };
}

export function logCostModel(kernels: Kernels, outcomes: readonly Outcome[]): GaussianProcess {
  const recent = outcomes.slice(-MOST_OUTCOMES);
  const model = new GaussianProcess(kernels.cost, measuredSamples(recent));
  for (const { point, value } of killedSamples(recent, model)) model.observe(point, value);
  return model;
}

/** Undefined until a trial has failed. */
export function survivalModel(kernels: Kernels, outcomes: readonly Outcome[]): GaussianProcess | undefined {
  const samples = survivalSamples(outcomes);
  return samples.length > 0 ? new GaussianProcess(kernels.survival, samples) : undefined;
}
