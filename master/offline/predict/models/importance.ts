import type { Random } from '../../../../shared/random.js';
import { lowest, mean } from '../../../../shared/statistics.js';
import type { Dataset } from './dataset.js';
import { absoluteError } from './learners/learner.js';
import { errsMore, probe } from './learners/relevance.js';
import { createTrainingSet, percentError } from './training-set.js';

export interface Ranking {
  /** Most important first. `mapeRise` is in percentage points, when its values are shuffled; at least 0. */
  importance: { name: string; mapeRise: number }[];
  /** The cross-validated error with only the most important so many parameters. */
  subsets: { parameters: number; mape: number }[];
  selected: string[];
  notes: string[];
}

const MOST_ROWS = 4000;
/** Small tables are shuffled several times over, to steady the figure. */
const FEWEST_SHUFFLED_ROWS = 1000;

/** 1, 2, 3, 4, 6, 9 and so on, and the whole. */
function subsetSizes(parameters: number): number[] {
  const sizes = [];
  for (let size = 1; size < parameters; size = Math.max(size + 1, Math.floor(size * 1.5))) sizes.push(size);
  return [...sizes, parameters];
}

/** Ranks the parameters by permutation importance, and selects the fewest that predict as well as any number. */
export function rankFeatures(dataset: Dataset, random: Random): Ranking {
  const { data: whole, scale } = createTrainingSet(dataset, random);
  const data = { ...whole, samples: whole.samples.slice(0, MOST_ROWS) };
  const { samples } = data;
  const withAll = probe(data, [...data.parameterNames.keys()]);
  const mapeOf = (heldOut: readonly number[]) => percentError(data, heldOut, scale);
  const repeats = Math.ceil(FEWEST_SHUFFLED_ROWS / samples.length);
  const ranked = data.parameterNames
    .map((name, parameter) => {
      const mapes = Array.from({ length: repeats }, () => mapeOf(withAll.heldOutIfShuffled(parameter)));
      return { name, parameter, mapeRise: mean(mapes) - mapeOf(withAll.heldOut) };
    })
    .sort((a, b) => b.mapeRise - a.mapeRise);

  const trials = subsetSizes(ranked.length).map((parameters) => {
    const kept = ranked.slice(0, parameters).map(({ parameter }) => parameter);
    return { parameters, heldOut: (parameters === ranked.length ? withAll : probe(data, kept)).heldOut };
  });
  const best = lowest(trials, ({ heldOut }) => absoluteError(samples, heldOut));
  const fewest = trials.find(({ heldOut }) => !errsMore(samples, heldOut, best.heldOut, 1)) ?? best;
  return {
    importance: ranked.map(({ name, mapeRise }) => ({ name, mapeRise: Math.max(mapeRise, 0) })),
    subsets: trials.map(({ parameters, heldOut }) => ({ parameters, mape: mapeOf(heldOut) })),
    selected: ranked.slice(0, fewest.parameters).map(({ name }) => name),
    notes: whole.samples.length > MOST_ROWS ? [`Parameters were ranked on a random sample of ${MOST_ROWS} rows`] : [],
  };
}
