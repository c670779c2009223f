import { clamp, sum } from '../../../shared/statistics.js';
import { GaussianProcess, type Observation } from './gaussian-process.js';
import type { Kernel } from './kernel.js';

/** A fit that goes on from call to call, so that no call has to finish it. */
export interface KernelFit extends Kernel {
  /** The last change to the logarithm of each parameter, in the order of the gradient. */
  strides: number[];
}

/** Log-normal. The parameters of one kind stray from the median `together`, and each on its own by `apart`. */
interface Belief {
  median: number;
  together: number;
  apart: number;
}

/** Values are logarithms of cost, whose scale is known: 0.1 is a tenth more. */
const LENGTH: Belief = { median: 0.5, together: 0.4, apart: 0.5 };
const TREND: Belief = { median: 0.12, together: 0.8, apart: 0.9 };
const SIGNAL: Belief = { median: 0.2, together: 0, apart: 0.8 };
const NOISE: Belief = { median: 0.08, together: 0, apart: 0.8 };
/** Keeps K well conditioned when a point is measured twice with the same result. */
const LEAST_NOISE = 0.005;
const STRIDE = { first: 0.2, least: 0.02, most: 0.4, growth: 1.3, reversal: 0.5 };

export function priorFit(dimensions: number): KernelFit {
  const each = ({ median }: Belief) => Array.from({ length: dimensions }, () => median);
  return { lengths: each(LENGTH), trends: each(TREND), signal: SIGNAL.median, noise: NOISE.median, strides: [] };
}

/** The gradient of the belief's log density, by the logarithms of the values. */
function pull(values: readonly number[], { median, together, apart }: Belief): number[] {
  const deviations = values.map((value) => Math.log(value / median));
  const common = (sum(deviations) * together ** 2) / (apart ** 2 + values.length * together ** 2);
  return deviations.map((deviation) => (common - deviation) / apart ** 2);
}

function nextStride(last: number | undefined, slope: number): number {
  const size = last ? Math.abs(last) * (last * slope > 0 ? STRIDE.growth : STRIDE.reversal) : STRIDE.first;
  return Math.sign(slope) * clamp(size, STRIDE.least, STRIDE.most);
}

/** Climbs towards the most probable kernel by resilient propagation, which follows only the gradient's signs. */
export function improveFit(start: KernelFit, samples: readonly Observation[], steps: number): KernelFit {
  const dimensions = start.lengths.length;
  let fit = start;
  for (let step = 0; step < steps; step++) {
    const { lengths, trends, signal, noise, strides: last } = fit;
    const pulls = [pull(lengths, LENGTH), pull(trends, TREND), pull([signal], SIGNAL), pull([noise], NOISE)].flat();
    const strides = new GaussianProcess(fit, samples)
      .gradient()
      .map((slope, index) => nextStride(last[index], slope + (pulls[index] ?? 0)));
    const moved = (value: number, index: number) => value * Math.exp(strides[index] ?? 0);
    fit = {
      lengths: lengths.map(moved),
      trends: trends.map((trend, index) => moved(trend, dimensions + index)),
      signal: moved(signal, 2 * dimensions),
      noise: Math.max(moved(noise, 2 * dimensions + 1), LEAST_NOISE),
      strides,
    };
  }
  return fit;
}
