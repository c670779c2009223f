import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createRandom, normal } from '../../../../../shared/random.js';
import { median, sum } from '../../../../../shared/statistics.js';
import { ERROR_LIMIT, initialWeights, Network } from './ann.js';
import { binInputs } from './bins.js';
import { Booster, predictForest } from './boosted-trees.js';
import type { Example } from './learner.js';
import { growM5, m5 } from './m5.js';
import { fitRegression, predictRegression } from './regression.js';
import { medianInPlace } from './selection.js';
import { solveSvr } from './smo.js';
import { keepSupportVectors, rbfKernel, svr } from './svr.js';
import { linearTerms, squareTerms, type Term } from './terms.js';

const reference = JSON.parse(readFileSync(new URL('scikit-learn.fixture.json', import.meta.url), 'utf8'));
const sampleOf = (inputs: number[], target: number, fold = 0): Example => ({
  inputs: Float64Array.from(inputs),
  target,
  fold,
});
const samples: Example[] = reference.inputs.map((inputs: number[], row: number) =>
  sampleOf(inputs, reference.targets[row], row % 5),
);
const queries: Float64Array[] = reference.queries.map((inputs: number[]) => Float64Array.from(inputs));
const closeTo = (values: number[], digits: number) => values.map((value) => expect.closeTo(value, digits));
const problemOf = (some: Example[], scales: number[], cost: number, epsilon: number) => ({
  kernel: rbfKernel(some, scales),
  targets: Float64Array.from(some, ({ target }) => target),
  cost,
  epsilon,
  tolerance: 1e-7,
  mostSteps: 1e6,
});

describe('agreement with scikit-learn', () => {
  test.each<{ interactions: boolean; squares: boolean; ridge: number; predictions: number[] }>(reference.regressions)(
    'regression: interactions $interactions, squares $squares, ridge $ridge',
    ({ interactions, squares, ridge, predictions }) => {
      const pairs: Term[] = [
        [0, 1],
        [0, 2],
        [1, 2],
      ];
      const fit = fitRegression(
        samples,
        [...linearTerms([0, 1, 2]), ...(interactions ? pairs : []), ...(squares ? squareTerms(samples, 3) : [])],
        ridge,
      );
      expect(queries.map((query) => predictRegression(fit, query))).toEqual(closeTo(predictions, 5));
    },
  );

  test.each<{ cost: number; gamma: number; epsilon: number; predictions: number[] }>(reference.svr)(
    'SVR: cost $cost, gamma $gamma, epsilon $epsilon',
    ({ cost, gamma, epsilon, predictions }) => {
      const scales = [1, 2, 3].map(() => Math.sqrt(gamma));
      const fit = keepSupportVectors(samples, scales, solveSvr(problemOf(samples, scales, cost, epsilon)));
      expect(queries.map((query) => svr.predict(fit, query))).toEqual(closeTo(predictions, 4));
    },
  );
});

describe('the SVR solver', () => {
  const scales = [0.5, 0.5, 0.5];

  test('treats held-out samples as absent', () => {
    const masked = solveSvr({ ...problemOf(samples, scales, 3, 0.1), isHeldOut: (row) => row >= 30 });
    const fit = keepSupportVectors(
      samples.slice(0, 30),
      scales,
      solveSvr(problemOf(samples.slice(0, 30), scales, 3, 0.1)),
    );
    expect([...masked.predictions]).toEqual(
      closeTo(
        samples.map(({ inputs }) => svr.predict(fit, inputs)),
        4,
      ),
    );
  });

  test('reaches the same answer from a warm start', () => {
    const problem = problemOf(samples, scales, 3, 0.1);
    const start = solveSvr({ ...problem, cost: 1 }).weights;
    expect([...solveSvr({ ...problem, start }).predictions]).toEqual(closeTo([...solveSvr(problem).predictions], 4));
  });

  test('meets the conditions of optimality on any data', () => {
    const point = fc.tuple(fc.integer({ min: -4, max: 4 }), fc.integer({ min: -20, max: 20 }));
    fc.assert(
      fc.property(fc.array(point, { minLength: 2, maxLength: 25 }), (points) => {
        const some = points.map(([x, y]) => sampleOf([x], y / 10));
        const { weights, predictions } = solveSvr(problemOf(some, [0.7], 2, 0.1));
        expect(sum(weights)).toBeCloseTo(0, 9);
        some.forEach(({ target }, row) => {
          const miss = Math.abs(target - predictions[row]!);
          if (miss < 0.099) expect(weights[row]).toBeCloseTo(0, 9);
          if (miss > 0.101) expect(Math.abs(weights[row]!)).toBe(2);
        });
      }),
      { seed: 1 },
    );
  });
});

test.each([0.05, 3])("the network's gradient matches finite differences at an error of %d", (error) => {
  const sizes = [3, 4, 2, 1];
  const network = new Network(sizes, initialWeights(sizes, createRandom(1)));
  const { inputs } = samples[0]!;
  const target = network.forward(inputs) - error;
  const lossWith = (index: number, nudge: number) => {
    const miss = Math.abs(
      new Network(sizes, network.weights.with(index, network.weights[index]! + nudge)).forward(inputs) - target,
    );
    return miss <= ERROR_LIMIT ? miss ** 2 / 2 : ERROR_LIMIT * (miss - ERROR_LIMIT / 2);
  };
  const gradient = new Float64Array(network.weights.length);
  network.addGradient({ inputs, target, fold: 0 }, gradient);
  expect([...gradient]).toEqual(
    closeTo(
      [...gradient.keys()].map((i) => (lossWith(i, 1e-6) - lossWith(i, -1e-6)) / 2e-6),
      7,
    ),
  );
});

describe("M5'", () => {
  const treeOf = (truth: (x: number) => number) => {
    const random = createRandom(2);
    const points = Array.from({ length: 120 }, (_, i) =>
      sampleOf([(i - 60) / 10, random()], truth((i - 60) / 10) + 0.01 * normal(random)),
    );
    return growM5(points, 2, 8);
  };

  test('prunes a straight line back to one regression, without the idle input', () => {
    expect(treeOf((x) => 2 * x)).toEqual({
      rowCount: 120,
      line: { intercept: expect.closeTo(0, 1), inputs: [0], slopes: [expect.closeTo(2, 1)] },
    });
  });

  test('splits at a jump', () => {
    expect(treeOf((x) => x + (x < 0 ? 0 : 30)).split).toMatchObject({ input: 0, threshold: expect.closeTo(-0.05) });
  });

  test("smooths a leaf with its parent's line", () => {
    const flat = (rowCount: number, intercept: number) => ({ rowCount, line: { intercept, inputs: [], slopes: [] } });
    const root = { ...flat(10, 6), split: { input: 0, threshold: 0, left: flat(5, 2), right: flat(5, 10) } };
    // (5 rows x 2 + 15 x 6) / (5 + 15)
    expect(m5.predict({ root, smoothing: 15 }, Float64Array.of(-1))).toBe(5);
  });
});

describe('boosting', () => {
  const boosted = (some: Example[]) =>
    new Booster(
      { samples: some, bins: binInputs(some, 3), usable: [0, 1, 2], random: createRandom(1) },
      { depth: 4, fewestLeafRows: 2, rate: 0.3 },
      0,
    ).addTrees(20);

  test('keeps residuals that agree with the trees', () => {
    const { forest, residuals } = boosted(samples);
    expect([...residuals]).toEqual(
      closeTo(
        samples.map(({ inputs, target }) => target - predictForest(forest, inputs)),
        9,
      ),
    );
  });

  test('learns nothing from the times of the held-out fold', () => {
    const spoiled = samples.map((sample) => (sample.fold === 0 ? { ...sample, target: 99 } : sample));
    expect(boosted(spoiled).forest).toEqual(boosted(samples).forest);
  });

  test('finds the same medians as sorting does', () => {
    fc.assert(
      fc.property(fc.array(fc.integer({ min: -9, max: 9 }), { minLength: 1, maxLength: 40 }), (values) => {
        expect(medianInPlace(Float64Array.from([...values, -99]), values.length)).toBeCloseTo(median(values));
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
