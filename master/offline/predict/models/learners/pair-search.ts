import { sum } from '../../../../../shared/statistics.js';
import { type Example, inputsOf, type TrainingSet } from './learner.js';
import { coefficient, combine, type Products, sweep } from './least-squares.js';
import { type Term, termValue } from './terms.js';

/** The interaction of two parameters. A category has an input for each level, so a pair may have many terms. */
export interface Pair {
  name: string;
  terms: Term[];
}

/** Five parameters, as in the paper, have ten pairs and so 1,024 subsets. */
const MOST_EXHAUSTIVE_PAIRS = 10;
const MOST_EXHAUSTIVE_TERMS = 60;
const MOST_SHORTLISTED_PAIRS = 60;
const MOST_SHORTLISTED_TERMS = 200;
const SEARCH_RIDGE = 0.1;

export function allPairs(data: TrainingSet): Pair[] {
  const { parameterNames } = data;
  const inputs = parameterNames.map((_, parameter) => inputsOf(data, [parameter]));
  return inputs.flatMap((firstInputs, first) =>
    inputs.slice(0, first).map((secondInputs, second) => ({
      name: `${parameterNames[second] ?? ''} x ${parameterNames[first] ?? ''}`,
      terms: firstInputs.flatMap((a) => secondInputs.map((b): Term => [a, b])),
    })),
  );
}

export function canTryEverySubset(pairs: readonly Pair[]): boolean {
  return pairs.length <= MOST_EXHAUSTIVE_PAIRS && sum(pairs.map(({ terms }) => terms.length)) <= MOST_EXHAUSTIVE_TERMS;
}

/** The pairs that explain most of these residuals, beyond what chance would, best first. */
export function shortlist(pairs: readonly Pair[], residuals: readonly Example[]): Pair[] {
  const variance = sum(residuals.map(({ target }) => target ** 2)) / residuals.length;
  const explained = (term: Term) => {
    let [along, norm] = [0, SEARCH_RIDGE];
    for (const { inputs, target } of residuals) {
      const value = termValue(term, inputs);
      along += value * target;
      norm += value * value;
    }
    return along ** 2 / norm - variance;
  };
  let room = Math.min(MOST_SHORTLISTED_TERMS, residuals.length);
  return pairs
    .map((pair) => ({ pair, score: sum(pair.terms.map(explained)) }))
    .sort((a, b) => b.score - a.score)
    .map(({ pair }) => pair)
    .filter(({ terms }) => {
      const fits = terms.length <= room;
      if (fits) room -= terms.length;
      return fits;
    })
    .slice(0, MOST_SHORTLISTED_PAIRS);
}

interface PairSearch {
  /** For each fold, over the base terms and then the terms of each pair in turn. */
  foldProducts: readonly Products[];
  baseTermCount: number;
  pairs: readonly Pair[];
  exhaustive: boolean;
  /** The share by which each pair must cut the error: among many pairs, some help by chance. */
  hurdle: number;
}

/** The pairs with the lowest cross-validated error, and the indexes of all terms in that regression. */
export function searchPairs(search: PairSearch): { chosen: Pair[]; termIndexes: number[] } {
  const { foldProducts, baseTermCount, pairs, hurdle } = search;
  const range = (start: number, length: number) => Array.from({ length }, (_, offset) => start + offset);
  let termCount = baseTermCount;
  const indexesOf = new Map<Pair, number[]>();
  for (const pair of pairs) {
    indexesOf.set(pair, range(termCount, pair.terms.length));
    termCount += pair.terms.length;
  }
  const termsOf = (some: Iterable<Pair>) => [...some].flatMap((pair) => indexesOf.get(pair) ?? []);
  const base = range(0, baseTermCount);
  const folds = foldProducts.map((heldOut) => {
    const others = foldProducts.filter((products) => products !== heldOut);
    const training = combine(others, range(0, termCount), SEARCH_RIDGE);
    for (const term of base) sweep(training, term);
    return { training, heldOut };
  });

  const active = new Set<Pair>();
  const toggle = (pair: Pair) => {
    if (!active.delete(pair)) active.add(pair);
    for (const { training } of folds) for (const term of termsOf([pair])) sweep(training, term);
  };
  let best = { score: Infinity, chosen: [] as Pair[] };
  const keepIfBest = () => {
    const terms = [...base, ...termsOf(active)];
    const error = sum(folds.map(({ training, heldOut }) => squaredError(training, heldOut, terms)));
    const score = error * (1 + hurdle) ** active.size;
    if (score >= best.score) return false;
    best = { score, chosen: [...active] };
    return true;
  };

  keepIfBest();
  if (search.exhaustive) {
    // In Gray code order, each subset differs from the one before it by a single pair.
    for (let step = 1; step < 2 ** pairs.length; step++) {
      toggle(pairs[Math.log2(step & -step)] as Pair);
      keepIfBest();
    }
  } else {
    for (const pair of pairs) {
      toggle(pair);
      if (!keepIfBest()) toggle(pair);
    }
  }
  return { chosen: best.chosen, termIndexes: [...base, ...termsOf(best.chosen)] };
}

/** With the target as one more term of weight -1, the squared error is the quadratic form of the weights. */
function squaredError(swept: Products, heldOut: Products, terms: readonly number[]): number {
  const indexes = [...terms, heldOut.length - 1];
  const weights = [...terms.map((term) => coefficient(swept, term)), -1];
  let total = 0;
  for (let i = 0; i < indexes.length; i++) {
    const row = heldOut[indexes[i] ?? 0] as Float64Array;
    for (let j = 0; j < indexes.length; j++)
      total += (weights[i] ?? 0) * (weights[j] ?? 0) * (row[indexes[j] ?? 0] ?? 0);
  }
  return total;
}
