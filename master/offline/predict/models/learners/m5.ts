import { lowest, standardDeviation } from '../../../../../shared/statistics.js';
import { type Bins, binInputs, partition } from './bins.js';
import { chooseSettings, crossValidate, type Example, type Learner, samplingNotes } from './learner.js';
import { coefficient, combine, solve, sweep } from './least-squares.js';
import { linearTerms, termProducts } from './terms.js';

interface Line {
  intercept: number;
  inputs: number[];
  slopes: number[];
}

export interface M5Node {
  rowCount: number;
  line: Line;
  split?: { input: number; threshold: number; left: M5Node; right: M5Node };
}

export interface M5Fit {
  root: M5Node;
  /** How many rows' worth of say a node's line has against the prediction from below it. */
  smoothing: number;
}

const FEWEST_LEAF_ROWS = [2, 8, 24];
const SMOOTHINGS = [2, 15, 60];
/** A node whose targets vary by less than this share of the whole is not split. */
const PURE_SHARE = 0.05;
const MOST_DEPTH = 30;
/** Keeps the line of a few collinear rows solvable and tame. */
const RIDGE = 0.1;
const MOST_TUNING_ROWS = 5000;
const MOST_ROWS = 50_000;

function lineValue({ intercept, inputs: used, slopes }: Line, inputs: Float64Array): number {
  let total = intercept;
  for (let i = 0; i < used.length; i++) total += (slopes[i] ?? 0) * (inputs[used[i] ?? 0] ?? 0);
  return total;
}

/** Error on training rows understates error on new ones, the more so the more parameters were fitted. */
function inflation(rowCount: number, parameters: number): number {
  return rowCount > parameters ? (rowCount + 2 * parameters) / (rowCount - parameters) : 10 * parameters;
}

/** Regresses on the candidates, then drops them one by one while that lowers the expected error. */
function fitLine(samples: readonly Example[], candidates: readonly number[]): Line {
  const terms = Array.from({ length: candidates.length + 1 }, (_, term) => term);
  const products = combine([termProducts(samples, linearTerms(candidates))], terms, RIDGE);
  solve(products);
  const costOfDropping = (term: number) => coefficient(products, term) ** 2 / (products[term]?.[term] ?? 1);
  let kept = terms.slice(1);
  while (kept.length > 0) {
    const weakest = lowest(kept, costOfDropping);
    const squares = coefficient(products, terms.length);
    const without = (squares + costOfDropping(weakest)) * inflation(samples.length, kept.length);
    if (without > squares * inflation(samples.length, kept.length + 1)) break;
    sweep(products, weakest);
    kept = kept.filter((term) => term !== weakest);
  }
  return {
    intercept: coefficient(products, 0),
    inputs: kept.map((term) => candidates[term - 1] ?? 0),
    slopes: kept.map((term) => coefficient(products, term)),
  };
}

/** Finds, among some rows, the split that leaves the lowest standard deviation, if any lowers it. */
function createSplitFinder(samples: readonly Example[], bins: Bins, fewestRows: number) {
  const { ofSample, firstBin, ceilings, width } = bins;
  const counts = new Float64Array(ceilings.length);
  const sums = new Float64Array(ceilings.length);
  const squares = new Float64Array(ceilings.length);
  const spread = (count: number, sum: number, square: number) => Math.sqrt(Math.max(0, count * square - sum * sum));
  return (rows: Int32Array) => {
    for (const totals of [counts, sums, squares]) totals.fill(0);
    let [sum, square] = [0, 0];
    for (const row of rows) {
      const target = samples[row]?.target ?? 0;
      sum += target;
      square += target * target;
      for (let input = 0; input < width; input++) {
        const bin = ofSample[row * width + input] ?? 0;
        counts[bin] = (counts[bin] ?? 0) + 1;
        sums[bin] = (sums[bin] ?? 0) + target;
        squares[bin] = (squares[bin] ?? 0) + target * target;
      }
    }
    let best: { input: number; bin: number } | undefined;
    let least = spread(rows.length, sum, square);
    for (let input = 0; input < width; input++) {
      let [leftCount, leftSum, leftSquare] = [0, 0, 0];
      for (let bin = firstBin[input] ?? 0; bin < (firstBin[input + 1] ?? 0); bin++) {
        if (counts[bin] === 0) continue;
        leftCount += counts[bin] ?? 0;
        leftSum += sums[bin] ?? 0;
        leftSquare += squares[bin] ?? 0;
        if (Math.min(leftCount, rows.length - leftCount) < fewestRows) continue;
        const left = spread(leftCount, leftSum, leftSquare);
        const remaining = left + spread(rows.length - leftCount, sum - leftSum, square - leftSquare);
        if (remaining < least) [least, best] = [remaining, { input, bin }];
      }
    }
    return best;
  };
}

/** Grows a tree and, on the way back up, replaces each subtree that does no better than one line. */
export function growM5(samples: readonly Example[], width: number, fewestLeafRows: number): M5Node {
  const bins = binInputs(samples, width);
  const findSplit = createSplitFinder(samples, bins, fewestLeafRows);
  const deviationOf = (some: readonly Example[]) => standardDeviation(some.map(({ target }) => target));
  const pureDeviation = PURE_SHARE * deviationOf(samples);

  /** `tested` lists the inputs that the unpruned subtree tests: the only ones that its line may use. */
  function grow(
    rows: Int32Array,
    depth: number,
  ): { node: M5Node; tested: number[]; squares: number; parameters: number } {
    const own = Array.from(rows, (row) => samples[row] as Example);
    const asLeaf = (tested: number[]) => {
      const line = fitLine(own, tested);
      const squares = own.reduce((total, { inputs, target }) => total + (lineValue(line, inputs) - target) ** 2, 0);
      return { node: { rowCount: rows.length, line }, tested, squares, parameters: line.inputs.length + 1 };
    };
    const isFinal = rows.length < 2 * fewestLeafRows || depth === MOST_DEPTH || deviationOf(own) <= pureDeviation;
    const found = isFinal ? undefined : findSplit(rows);
    if (!found) return asLeaf([]);
    const leftCount = partition(bins, rows, found.input, found.bin);
    const left = grow(rows.subarray(0, leftCount), depth + 1);
    const right = grow(rows.subarray(leftCount), depth + 1);
    const leaf = asLeaf([...new Set([found.input, ...left.tested, ...right.tested])]);
    const squares = left.squares + right.squares;
    const parameters = left.parameters + right.parameters + 1;
    const expected = (error: number, fitted: number) => Math.sqrt(error) * inflation(rows.length, fitted);
    if (expected(leaf.squares, leaf.parameters) <= expected(squares, parameters)) return leaf;
    const split = { input: found.input, threshold: bins.ceilings[found.bin] ?? 0, left: left.node, right: right.node };
    return { node: { ...leaf.node, split }, tested: leaf.tested, squares, parameters };
  }
  return grow(Int32Array.from(samples.keys()), 0).node;
}

function predictNode({ line, split }: M5Node, smoothing: number, inputs: Float64Array): number {
  const own = lineValue(line, inputs);
  if (!split) return own;
  const child = (inputs[split.input] ?? 0) <= split.threshold ? split.left : split.right;
  return (child.rowCount * predictNode(child, smoothing, inputs) + smoothing * own) / (child.rowCount + smoothing);
}

/** The M5' model tree (Wang and Witten, 1997): a regression at every node, pruned and smoothed. */
export const m5: Learner<M5Fit> = {
  predict: ({ root, smoothing }, inputs) => predictNode(root, smoothing, inputs),
  train(data) {
    const width = data.owners.length;
    const tuning = data.samples.slice(0, MOST_TUNING_ROWS);
    // Smoothing acts only on predictions, so the candidates of one leaf size share their trees.
    const candidates = FEWEST_LEAF_ROWS.flatMap((fewestLeafRows) => {
      const trees = new Map<number, M5Node>();
      return SMOOTHINGS.map((smoothing) => ({ fewestLeafRows, smoothing, trees }));
    });
    const { settings, heldOut } = chooseSettings(tuning, candidates, ({ fewestLeafRows, smoothing, trees }) => {
      data.onStep(`m5: trying leaves of ${fewestLeafRows} rows or more`);
      return crossValidate(tuning, (training, fold) => {
        const root = trees.get(fold) ?? growM5(training, width, fewestLeafRows);
        trees.set(fold, root);
        return (inputs) => predictNode(root, smoothing, inputs);
      });
    });
    const { fewestLeafRows, smoothing } = settings;
    return {
      fit: { root: growM5(data.samples.slice(0, MOST_ROWS), width, fewestLeafRows), smoothing },
      heldOut,
      settings: { fewestLeafRows, smoothing },
      notes: [...samplingNotes('tuned', MOST_TUNING_ROWS, data), ...samplingNotes('fitted', MOST_ROWS, data)],
    };
  },
};
