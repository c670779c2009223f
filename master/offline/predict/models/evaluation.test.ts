import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRandom } from '../../../../shared/random.js';
import { planHoldouts, scoreModel } from './evaluation.js';
import { errorsOf, runHoldout, sidesOf } from './holdout.js';
import { rankFeatures } from './importance.js';
import { datasetOf, simulatedRuns } from './runs.fixture.js';

const dataset = datasetOf(simulatedRuns(100, 1));
const plan = { models: ['mlr'], seed: 1, selectFeatures: false, learningCurves: true } as const;
const holdout = { name: 'mlr-iq', seed: 1, split: 0, share: 1, selectFeatures: true } as const;

test('accuracy follows the definitions', () => {
  // The misses are 10, -40 and 0, so 1,700 in squares; the times have 20,000 in squares around their mean of 200.
  expect(errorsOf([100, 200, 300], [110, 160, 300])).toEqual({
    percentErrors: [10, 20, 0],
    r2: 1 - 1700 / 20_000,
    rmse: Math.sqrt(1700 / 3),
  });
});

test('a split uses every run once, and never parts a group', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(12), { maxLength: 60 }), fc.nat(), (groups, seed) => {
      const runs = [0, 1, ...groups].map((group) => ({ group, time: 1, values: [] }));
      const { test, training } = sidesOf({ ...dataset, runs }, { seed, split: 0, share: 1 });
      expect(new Set([...test, ...training]).size).toBe(runs.length);
      expect(Math.min(test.length, training.length)).toBeGreaterThan(0);
      expect(test.filter(({ group }) => training.some((run) => run.group === group))).toEqual([]);
    }),
    { seed: 1 },
  );
});

test('the test side has no say in the model', () => {
  const { test } = sidesOf(dataset, holdout);
  const spoiled = dataset.runs.map((run) =>
    test.includes(run) ? { ...run, time: 1, values: [1e6, 1e6, 'tape', null, 0] } : run,
  );
  expect(runHoldout({ ...dataset, runs: spoiled }, holdout, () => 0).model).toEqual(
    runHoldout(dataset, holdout, () => 0).model,
  );
});

test('a score gathers five different splits and a learning curve', () => {
  let nowMs = 0;
  const score = scoreModel(
    'mlr',
    planHoldouts(dataset, plan).map((planned) => runHoldout(dataset, planned, () => (nowMs += 40))),
  );
  expect(new Set(score.mapeBySplit).size).toBe(5);
  expect(score.learningCurve.map(({ trainingRows }) => trainingRows)).toEqual([10, 20, 40, 80]);
  // Each reading of the clock takes 40 ms, and the test side has 20 rows.
  expect(score).toMatchObject({ trainMs: 40, predictMs: 2 });
  const ascending = [score.minApe, score.q1Ape, score.medianApe, score.q3Ape, score.whiskers[1], score.maxApe];
  expect(ascending).toEqual(ascending.toSorted((a, b) => a - b));
});

test('too few rows or groups are refused', () => {
  expect(() => planHoldouts(datasetOf(simulatedRuns(11, 1)), plan)).toThrow('Too few to evaluate: 11 usable rows.');
  expect(() => planHoldouts(datasetOf(simulatedRuns(50, 1), ['compress']), plan)).toThrow('50 usable rows in 2 groups');
});

test('the idle parameter ranks last and is not selected', () => {
  const { importance, selected } = rankFeatures(datasetOf(simulatedRuns(300, 1)), createRandom(1));
  expect(importance.at(-1)?.name).toBe('idle');
  expect(selected.toSorted()).toEqual(['compress', 'disk', 'input_gb', 'reducers']);
});
