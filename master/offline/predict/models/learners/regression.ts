import { groupBy } from '../../../../../shared/group-by.js';
import { chooseSettings, crossValidate, type Example, type Learner, samplingNotes } from './learner.js';
import { combine, solve } from './least-squares.js';
import { allPairs, canTryEverySubset, searchPairs, shortlist } from './pair-search.js';
import { linearTerms, squareTerms, type Term, termProducts, termValue } from './terms.js';

export interface RegressionFit {
  terms: readonly Term[];
  weights: number[];
}

/** The smallest is ordinary least squares in all but name, and still solves when inputs are collinear. */
const RIDGES = [1e-4, 0.1, 3, 30];
const MOST_ROWS = 20_000;
const MOST_SHORTLIST_ROWS = 4000;

export function fitRegression(samples: readonly Example[], terms: readonly Term[], ridge: number): RegressionFit {
  return { terms, weights: solve(combine([termProducts(samples, terms)], [...terms.keys()], ridge)) };
}

export function predictRegression({ terms, weights }: RegressionFit, inputs: Float64Array): number {
  let total = 0;
  for (let index = 0; index < terms.length; index++)
    total += (weights[index] ?? 0) * termValue(terms[index] as Term, inputs);
  return total;
}

function residualsOf(samples: readonly Example[], terms: readonly Term[]): Example[] {
  const fit = fitRegression(samples, terms, 1);
  return samples.map((sample) => ({ ...sample, target: sample.target - predictRegression(fit, sample.inputs) }));
}

/** The paper's four multiple linear regressions: with or without interactions, with or without squares. */
export function createRegression(form: { interactions: boolean; squares: boolean }): Learner<RegressionFit> {
  return {
    predict: predictRegression,
    train(data) {
      const samples = data.samples.slice(0, MOST_ROWS);
      const squares = form.squares ? squareTerms(samples, data.owners.length) : [];
      const base = [...linearTerms(data.owners.keys()), ...squares];
      const possible = form.interactions ? allPairs(data) : [];
      const exhaustive = canTryEverySubset(possible);
      const pairs = exhaustive
        ? possible
        : shortlist(possible, residualsOf(samples.slice(0, MOST_SHORTLIST_ROWS), base));
      const candidates = [...base, ...pairs.flatMap(({ terms }) => terms)];
      const folds = [...groupBy(samples, ({ fold }) => fold).values()];
      const foldProducts = folds.map((members) => termProducts(members, candidates));
      const hurdle = (2 * Math.log(possible.length + 1)) / samples.length;
      const { chosen, termIndexes } = searchPairs({
        foldProducts,
        baseTermCount: base.length,
        pairs,
        exhaustive,
        hurdle,
      });

      const terms = termIndexes.map((index) => candidates[index] as Term);
      const fitWithout = (ridge: number, heldOutFold?: number) => {
        const parts = foldProducts.filter((_, index) => folds[index]?.[0].fold !== heldOutFold);
        return { terms, weights: solve(combine(parts, termIndexes, ridge)) };
      };
      const { settings: ridge, heldOut } = chooseSettings(samples, RIDGES, (candidate) =>
        crossValidate(samples, (_, heldOutFold) => {
          const fit = fitWithout(candidate, heldOutFold);
          return (inputs) => predictRegression(fit, inputs);
        }),
      );
      const search = { search: exhaustive ? 'exhaustive' : 'greedy', pairs: chosen.map(({ name }) => name).join(', ') };
      return {
        fit: fitWithout(ridge),
        heldOut,
        settings: { ridge, ...(form.interactions ? search : {}) },
        notes: [
          ...samplingNotes('fitted', MOST_ROWS, data),
          ...(exhaustive ? [] : ['too many interactions to try every subset, so the search was greedy']),
        ],
      };
    },
  };
}
