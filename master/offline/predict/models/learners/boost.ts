import { lowest } from '../../../../../shared/statistics.js';
import { binInputs } from './bins.js';
import { Booster, type Forest, predictForest, type TreeSettings } from './boosted-trees.js';
import { absoluteError, foldsOf, inputsOf, type Learner, samplingNotes, type TrainingSet } from './learner.js';
import { errsMore, probe } from './relevance.js';

const CANDIDATES: readonly TreeSettings[] = [
  { depth: 3, fewestLeafRows: 2, rate: 0.15 },
  { depth: 6, fewestLeafRows: 8, rate: 0.08 },
];
const TREES_PER_CHECK = 40;
const MOST_TREES = 600;
/** Growing stops when a batch of trees cuts the held-out error by less than this share. */
const LEAST_PROGRESS = 0.002;
const MOST_TUNING_ROWS = 8000;

const FEWEST_PARAMETERS_TO_SCREEN = 10;

/** Trees fit noise in idle parameters, so those are shut out if held-out rows show that it helps. */
function screenParameters(data: TrainingSet): number[] {
  const { samples } = data;
  const all = [...data.parameterNames.keys()];
  if (all.length < FEWEST_PARAMETERS_TO_SCREEN) return all;
  data.onStep('boost: looking for idle parameters');
  const { heldOut, heldOutIfShuffled } = probe(data, all);
  const active = all.filter((parameter) => errsMore(samples, heldOutIfShuffled(parameter), heldOut, 1.5));
  return errsMore(samples, heldOut, probe(data, active).heldOut, 1) ? active : all;
}

/** Boosted trees, whose parameters, depth and number are chosen by cross-validation. */
export const boost: Learner<Forest> = {
  predict: predictForest,
  train(data) {
    const { random, owners } = data;
    const samples = data.samples.slice(0, MOST_TUNING_ROWS);
    const parameters = screenParameters({ ...data, samples });
    const usable = inputsOf(data, parameters);
    const tuning = { samples, usable, random, bins: binInputs(samples, owners.length) };
    const trials = CANDIDATES.map((settings) => {
      data.onStep(`boost: trying trees of depth ${settings.depth}`);
      const boosters = new Map(foldsOf(samples).map((fold) => [fold, new Booster(tuning, settings, fold)]));
      let best = { settings, trees: 0, heldOut: [] as number[], error: Infinity };
      for (let trees = TREES_PER_CHECK; trees <= MOST_TREES; trees += TREES_PER_CHECK) {
        for (const booster of boosters.values()) booster.addTrees(TREES_PER_CHECK);
        const heldOut = samples.map(({ target, fold }, row) => target - (boosters.get(fold)?.residuals[row] ?? 0));
        const error = absoluteError(samples, heldOut);
        const hasStalled = error >= best.error * (1 - LEAST_PROGRESS);
        if (error < best.error) best = { settings, trees, heldOut, error };
        if (hasStalled) break;
      }
      return best;
    });
    const { settings, trees, heldOut } = lowest(trials, ({ error }) => error);
    data.onStep(`boost: growing ${trees} trees`);
    const all = { samples: data.samples, usable, random, bins: binInputs(data.samples, owners.length) };
    return {
      fit: new Booster(all, settings).addTrees(trees).forest,
      heldOut,
      settings: { ...settings, trees, parameters: parameters.length },
      notes: samplingNotes('tuned', MOST_TUNING_ROWS, data),
    };
  },
};
