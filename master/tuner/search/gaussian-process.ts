/**
 * Gaussian-process regression (Rasmussen and Williams, chapters 2 and 5).
 * K is the covariance of the observations with their noise, L its lower Cholesky factor, y the centred values.
 */
import { mean } from '../../../shared/statistics.js';
import { addDerivatives, covariance, type Kernel, type Site, siteOf } from './kernel.js';
import type { Point } from './search.js';

export interface Observation {
  point: Point;
  value: number;
}

/** Of the noise-free value. */
export interface Posterior {
  readonly point: Point;
  readonly site: Site;
  mean: number;
  variance: number;
  /** L⁻¹ times the point's covariance with each observation. It gains one entry for each later observation. */
  readonly projection: number[];
}

/** Most of a search's time goes here. Four sums let the processor overlap the additions. */
function dot(one: readonly number[], other: readonly number[], length: number): number {
  let first = 0;
  let second = 0;
  let third = 0;
  let fourth = 0;
  let index = 0;
  for (; index + 3 < length; index += 4) {
    first += (one[index] ?? 0) * (other[index] ?? 0);
    second += (one[index + 1] ?? 0) * (other[index + 1] ?? 0);
    third += (one[index + 2] ?? 0) * (other[index + 2] ?? 0);
    fourth += (one[index + 3] ?? 0) * (other[index + 3] ?? 0);
  }
  for (; index < length; index++) first += (one[index] ?? 0) * (other[index] ?? 0);
  return first + second + third + fourth;
}

export class GaussianProcess {
  private readonly sites: Site[] = [];
  /** The rows of L. */
  private readonly factor: number[][] = [];
  /** L⁻¹y. */
  private readonly whitened: number[] = [];
  private readonly level: number;
  /** K⁻¹y, once it has been needed. */
  private weights?: number[];

  constructor(
    readonly kernel: Kernel,
    samples: readonly Observation[],
  ) {
    this.level = samples.length > 0 ? mean(samples.map(({ value }) => value)) : 0;
    for (const { point, value } of samples) this.observe(point, value);
  }

  /** Without a value the model takes its own prediction for one: means stay, and it grows surer near the point. */
  observe(point: Point, value?: number): void {
    const { site, projection, mean: expected, variance } = this.predict(point);
    const spread = Math.sqrt(variance + this.kernel.noise ** 2);
    projection.push(spread);
    this.sites.push(site);
    this.factor.push(projection);
    this.whitened.push(((value ?? expected) - expected) / spread);
    this.weights = undefined;
  }

  predict(point: Point): Posterior {
    const site = siteOf(this.kernel, point);
    const variance = covariance(this.kernel, site, site);
    return this.refresh({ point, site, mean: this.level, variance, projection: [] });
  }

  /** Takes time linear in the observations, where `predict` takes their square. */
  meanAt(point: Point): number {
    const site = siteOf(this.kernel, point);
    const weights = this.solved();
    let total = this.level;
    for (let index = 0; index < weights.length; index++) {
      total += (weights[index] ?? 0) * covariance(this.kernel, site, this.sites[index] ?? site);
    }
    return total;
  }

  /** Brings a prediction up to date in place, at linear cost for each observation made since. */
  refresh(prediction: Posterior): Posterior {
    const { site, projection } = prediction;
    for (let index = projection.length; index < this.sites.length; index++) {
      const row = this.factor[index] ?? [];
      const shared = covariance(this.kernel, site, this.sites[index] ?? site);
      const entry = (shared - dot(row, projection, index)) / (row[index] ?? 1);
      projection.push(entry);
      prediction.mean += entry * (this.whitened[index] ?? 0);
      prediction.variance -= entry * entry;
    }
    prediction.variance = Math.max(prediction.variance, 0);
    return prediction;
  }

  /** Both predictions must be up to date. */
  covariance(one: Posterior, other: Posterior): number {
    return covariance(this.kernel, one.site, other.site) - dot(one.projection, other.projection, this.sites.length);
  }

  /** Of the log likelihood, by the logarithms of the lengths, the trends, the signal and the noise, in that order. */
  gradient(): number[] {
    const { kernel, sites } = this;
    const inverse = sites.map((_, column) => this.inverseColumn(column));
    const weights = this.solved();
    const totals = new Float64Array(2 * kernel.lengths.length + 1);
    let byNoise = 0;
    for (let row = 0; row < sites.length; row++) {
      for (let column = 0; column <= row; column++) {
        // An entry of K⁻¹yyᵀK⁻¹ - K⁻¹. The gradient is half the sum of these, each times the derivative of K there.
        const surprise =
          (weights[row] ?? 0) * (weights[column] ?? 0) -
          dot(inverse[row] ?? [], inverse[column] ?? [], sites.length - row);
        if (row === column) byNoise += surprise * kernel.noise ** 2;
        const weight = row === column ? surprise / 2 : surprise;
        addDerivatives(totals, weight, kernel, sites[row] ?? [], sites[column] ?? []);
      }
    }
    return [...totals, byNoise];
  }

  private solved(): number[] {
    if (this.weights) return this.weights;
    const weights = [...this.whitened];
    for (let index = weights.length - 1; index >= 0; index--) {
      const row = this.factor[index] ?? [];
      const weight = (weights[index] ?? 0) / (row[index] ?? 1);
      weights[index] = weight;
      for (let above = 0; above < index; above++) weights[above] = (weights[above] ?? 0) - weight * (row[above] ?? 0);
    }
    this.weights = weights;
    return weights;
  }

  /** A column of L⁻¹ from the bottom up to the diagonal, so that any two line up from their first entries. */
  private inverseColumn(start: number): number[] {
    const column: number[] = [];
    for (let index = start; index < this.factor.length; index++) {
      const row = this.factor[index] ?? [];
      let rest = index === start ? 1 : 0;
      for (let at = start; at < index; at++) rest -= (row[at] ?? 0) * (column[at - start] ?? 0);
      column.push(rest / (row[index] ?? 1));
    }
    return column.reverse();
  }
}
