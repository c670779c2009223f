import { shuffled } from '../../../../../shared/random.js';
import { mean, standardDeviation } from '../../../../../shared/statistics.js';
import { binInputs } from './bins.js';
import { Booster, type Forest, predictForest } from './boosted-trees.js';
import { type Example, foldsOf, inputsOf, type TrainingSet } from './learner.js';

const QUICK_TREES = { depth: 5, fewestLeafRows: 3, rate: 0.2 };
const TREE_COUNT = 60;

/** Quick boosted trees on these parameters, fitted without each fold in turn, to learn which parameters matter. */
export function probe(data: TrainingSet, parameters: readonly number[]) {
  const { samples, owners, random } = data;
  const boosting = { samples, random, bins: binInputs(samples, owners.length), usable: inputsOf(data, parameters) };
  const boosters = new Map(
    foldsOf(samples).map((fold) => [fold, new Booster(boosting, QUICK_TREES, fold).addTrees(TREE_COUNT)]),
  );
  return {
    heldOut: samples.map(({ target, fold }, row) => target - (boosters.get(fold)?.residuals[row] ?? 0)),
    /** The held-out predictions once this parameter's values are dealt out to the samples at random. */
    heldOutIfShuffled: (parameter: number): number[] => {
      const donors = shuffled(samples, random);
      const replaced = inputsOf(data, [parameter]);
      const altered = new Float64Array(owners.length);
      return samples.map(({ inputs, fold }, row) => {
        altered.set(inputs);
        for (const input of replaced) altered[input] = donors[row]?.inputs[input] ?? 0;
        return predictForest(boosters.get(fold)?.forest as Forest, altered);
      });
    },
  };
}

/** Whether these predictions err more than the rival ones, by over `margin` standard errors of the difference. */
export function errsMore(
  samples: readonly Example[],
  predictions: readonly number[],
  rival: readonly number[],
  margin: number,
): boolean {
  const losses = samples.map(
    ({ target }, row) => Math.abs((predictions[row] ?? 0) - target) - Math.abs((rival[row] ?? 0) - target),
  );
  return mean(losses) > (margin * standardDeviation(losses)) / Math.sqrt(losses.length);
}
