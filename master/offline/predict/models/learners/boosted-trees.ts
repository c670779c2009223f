import type { Random } from '../../../../../shared/random.js';
import { median } from '../../../../../shared/statistics.js';
import { type Bins, partition } from './bins.js';
import type { Example } from './learner.js';
import { addScaled } from './least-squares.js';
import { draw, medianInPlace } from './selection.js';

export interface TreeSettings {
  depth: number;
  fewestLeafRows: number;
  /** The share of each tree's correction that is applied. */
  rate: number;
}

/** All trees in one list of nodes. The children of a node are neighbours, the left one first. */
export interface Forest {
  start: number;
  roots: number[];
  /** The input that a node tests, or LEAF. */
  inputs: number[];
  /** A node's threshold, or a leaf's correction. */
  values: number[];
  leftChildren: number[];
}

const LEAF = -1;
const ROW_SHARE = 0.8;
const INPUT_SHARE = 0.6;
/** Residuals beyond this share of the mean one all pull equally hard, as under absolute error. */
const CLIP_SHARE = 0.5;

export function predictForest(forest: Forest, inputs: Float64Array): number {
  const { start, roots, inputs: tested, values, leftChildren } = forest;
  let total = start;
  for (let node of roots) {
    for (let input = tested[node] ?? LEAF; input !== LEAF; input = tested[node] ?? LEAF) {
      node = (leftChildren[node] ?? 0) + Number((inputs[input] ?? 0) > (values[node] ?? 0));
    }
    total += values[node] ?? 0;
  }
  return total;
}

export interface BoostingData {
  samples: readonly Example[];
  bins: Bins;
  /** The inputs that trees may test. */
  usable: readonly number[];
  random: Random;
}

/** A node, the rows that shape it, and the rows that only pass through it. */
interface Branch {
  node: number;
  rows: Int32Array;
  bystanders: Int32Array;
}

/**
 * Gradient boosting under a robust loss (Friedman, 2001): splits follow clipped residuals, and leaves take the
 * median one. Samples of the held-out fold never shape a tree, but their residuals are kept up to date.
 */
export class Booster {
  readonly forest: Forest;
  readonly residuals: Float64Array;
  /** How much the splits on each input have explained. */
  readonly gains: Float64Array;
  /** The training rows, then the held-out ones. */
  private readonly order: Int32Array;
  private readonly trainingCount: number;
  private readonly scratch: Float64Array;
  private readonly gradients: Float64Array;
  /** One for each depth. A bin has two entries: the sum of its gradients, and its number of rows. */
  private readonly histograms: Float64Array[];
  private treeInputs: Int32Array = new Int32Array();

  constructor(
    private readonly data: BoostingData,
    private readonly settings: TreeSettings,
    heldOutFold?: number,
  ) {
    const { samples, bins } = data;
    const trainingRows = [...samples.keys()].filter((row) => samples[row]?.fold !== heldOutFold);
    const start = median(trainingRows.map((row) => samples[row]?.target ?? 0));
    const heldOutRows = [...samples.keys()].filter((row) => samples[row]?.fold === heldOutFold);
    this.order = Int32Array.from([...trainingRows, ...heldOutRows]);
    this.trainingCount = trainingRows.length;
    this.scratch = new Float64Array(samples.length);
    this.forest = { start, roots: [], inputs: [], values: [], leftChildren: [] };
    this.residuals = Float64Array.from(samples, ({ target }) => target - start);
    this.gains = new Float64Array(bins.width);
    this.gradients = new Float64Array(samples.length);
    this.histograms = Array.from({ length: settings.depth + 1 }, () => new Float64Array(2 * bins.ceilings.length));
  }

  addTrees(count: number): this {
    const { usable, random } = this.data;
    for (let tree = 0; tree < count; tree++) {
      const order = this.order.slice();
      const rows = draw(order.subarray(0, this.trainingCount), ROW_SHARE, random);
      this.treeInputs = draw(Int32Array.from(usable), INPUT_SHARE, random);
      this.clipResiduals(rows);
      const root = this.addBranch(rows, order.subarray(rows.length));
      this.forest.roots.push(root.node);
      this.grow(root, 0, this.count(rows, 0));
    }
    return this;
  }

  private clipResiduals(rows: Int32Array): void {
    const { residuals, gradients } = this;
    let total = 0;
    for (let index = 0; index < rows.length; index++) total += Math.abs(residuals[rows[index] ?? 0] ?? 0);
    const limit = (CLIP_SHARE * total) / rows.length;
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index] ?? 0;
      gradients[row] = Math.max(-limit, Math.min(limit, residuals[row] ?? 0));
    }
  }

  private addBranch(rows: Int32Array, bystanders: Int32Array): Branch {
    this.forest.values.push(0);
    this.forest.leftChildren.push(0);
    return { node: this.forest.inputs.push(LEAF) - 1, rows, bystanders };
  }

  private count(rows: Int32Array, depth: number): Float64Array {
    const { ofSample, width } = this.data.bins;
    const { gradients, treeInputs } = this;
    const histogram = (this.histograms[depth] as Float64Array).fill(0);
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index] ?? 0;
      const gradient = gradients[row] ?? 0;
      const offset = row * width;
      for (let slot = 0; slot < treeInputs.length; slot++) {
        const entry = 2 * (ofSample[offset + (treeInputs[slot] ?? 0)] ?? 0);
        histogram[entry] = (histogram[entry] ?? 0) + gradient;
        histogram[entry + 1] = (histogram[entry + 1] ?? 0) + 1;
      }
    }
    return histogram;
  }

  private grow({ node, rows, bystanders }: Branch, depth: number, histogram: Float64Array): void {
    const { forest, settings } = this;
    const split = this.canSplit(rows, depth) ? this.bestSplit(rows, histogram) : undefined;
    if (!split) {
      const correction = settings.rate * this.medianResidual(rows);
      forest.values[node] = correction;
      this.correct(rows, correction);
      this.correct(bystanders, correction);
      return;
    }
    const leftCount = partition(this.data.bins, rows, split.input, split.bin);
    const passingLeft = partition(this.data.bins, bystanders, split.input, split.bin);
    const left = this.addBranch(rows.subarray(0, leftCount), bystanders.subarray(0, passingLeft));
    const right = this.addBranch(rows.subarray(leftCount), bystanders.subarray(passingLeft));
    forest.inputs[node] = split.input;
    forest.values[node] = this.data.bins.ceilings[split.bin] ?? 0;
    forest.leftChildren[node] = left.node;
    this.gains[split.input] = (this.gains[split.input] ?? 0) + split.gain;

    // Only the smaller child is counted: the larger one's histogram is what remains of the parent's.
    const smaller = 2 * leftCount < rows.length ? left : right;
    const larger = smaller === left ? right : left;
    let smallerHistogram = histogram;
    if (this.canSplit(larger.rows, depth + 1)) {
      smallerHistogram = this.count(smaller.rows, depth + 1);
      addScaled(histogram, smallerHistogram, -1);
    }
    this.grow(smaller, depth + 1, smallerHistogram);
    this.grow(larger, depth + 1, histogram);
  }

  private canSplit(rows: Int32Array, depth: number): boolean {
    return depth < this.settings.depth && rows.length >= 2 * this.settings.fewestLeafRows;
  }

  private bestSplit(rows: Int32Array, histogram: Float64Array) {
    const { firstBin } = this.data.bins;
    const { fewestLeafRows } = this.settings;
    const { gradients, treeInputs } = this;
    let total = 0;
    for (let index = 0; index < rows.length; index++) total += gradients[rows[index] ?? 0] ?? 0;
    const meanGradient = total / rows.length;
    const best = { input: LEAF, bin: 0, gain: 1e-12 };
    for (let slot = 0; slot < treeInputs.length; slot++) {
      const input = treeInputs[slot] ?? 0;
      const lastBin = (firstBin[input + 1] ?? 0) - 1;
      let leftSum = 0;
      let leftCount = 0;
      for (let bin = firstBin[input] ?? 0; bin < lastBin; bin++) {
        const count = histogram[2 * bin + 1] ?? 0;
        if (count === 0) continue;
        leftSum += histogram[2 * bin] ?? 0;
        leftCount += count;
        const rightCount = rows.length - leftCount;
        if (rightCount < fewestLeafRows) break;
        const excess = leftSum - leftCount * meanGradient;
        const gain = (excess * excess * rows.length) / (leftCount * rightCount);
        if (gain > best.gain && leftCount >= fewestLeafRows) {
          best.input = input;
          best.bin = bin;
          best.gain = gain;
        }
      }
    }
    return best.input === LEAF ? undefined : best;
  }

  private medianResidual(rows: Int32Array): number {
    const { residuals, scratch } = this;
    for (let index = 0; index < rows.length; index++) scratch[index] = residuals[rows[index] ?? 0] ?? 0;
    return medianInPlace(scratch, rows.length);
  }

  private correct(rows: Int32Array, correction: number): void {
    const { residuals } = this;
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index] ?? 0;
      residuals[row] = (residuals[row] ?? 0) - correction;
    }
  }
}
