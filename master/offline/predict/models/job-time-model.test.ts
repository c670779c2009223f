import { beforeAll, describe, expect, test } from 'vitest';
import { createRandom } from '../../../../shared/random.js';
import { mean } from '../../../../shared/statistics.js';
import { type JobTimeModel, predictRun, predictTime, trainModel } from './job-time-model.js';
import { MODEL_NAMES } from './learners/registry.js';
import { datasetOf, simulatedRuns, tableOf } from './runs.fixture.js';

const training = datasetOf(simulatedRuns(120, 1));
const unseen = datasetOf(simulatedRuns(400, 2)).runs;
const mapeOf = (model: JobTimeModel) =>
  100 * mean(unseen.map(({ values, time }) => Math.abs(predictTime(model, values) / time - 1)));
const usual = { input_gb: 40, reducers: 8, disk: 'SSD', compress: true, idle: 50 };

// In percent. The noise alone costs 2.4.
const MOST_ERROR = { mlr: 18, 'mlr-i': 14, 'mlr-q': 14, 'mlr-iq': 8, ann: 7, m5: 15, svr: 7, boost: 12, auto: 6 };

describe.each(MODEL_NAMES)('%s', (name) => {
  let model: JobTimeModel;
  beforeAll(() => {
    model = trainModel(training, { name, random: createRandom(1) });
  });

  test('predicts runs that it has not seen', () => {
    expect(mapeOf(model)).toBeLessThan(MOST_ERROR[name]);
  });

  test('gives intervals that hold about nine runs in ten', () => {
    const inside = unseen.filter(({ values, time }) => {
      const { low, high } = predictRun(
        model,
        Object.fromEntries(training.features.map((f, i) => [f.name, values[i]!])),
      );
      return time >= low && time <= high;
    });
    expect(inside.length / unseen.length).toBeGreaterThan(0.8);
    expect(inside.length / unseen.length).toBeLessThan(0.98);
  });

  test('predicts the same after a trip through JSON', () => {
    expect(predictRun(JSON.parse(JSON.stringify(model)), usual)).toEqual(predictRun(model, usual));
  });

  test('stays finite, and warns, far outside what it has seen', () => {
    expect(predictRun(model, usual).warnings).toEqual([]);
    const { time, warnings } = predictRun(model, { ...usual, input_gb: 1e12, disk: 'tape' });
    expect(time > 0 && Number.isFinite(time)).toBe(true);
    expect(warnings).toEqual([
      expect.stringMatching(/input_gb .* outside the range/),
      expect.stringMatching(/disk is tape/),
    ]);
  });

  test('copes with ten collinear rows with gaps, and repeats itself from a seed', () => {
    const rows = Array.from({ length: 10 }, (_, i) => [
      i % 4,
      2 * (i % 4),
      i < 8 ? null : i,
      i ? 'a' : 'b',
      10 + (i % 4),
    ]);
    const dataset = datasetOf(tableOf(['x', 'twice', 'gaps', 'rare', 'time_s'], rows));
    const [first, second] = [1, 2].map(() => trainModel(dataset, { name, random: createRandom(3) }));
    expect(second).toEqual(first);
    expect(Math.abs(predictTime(first!, [2, 4, null, 'a']) - 12)).toBeLessThan(1);
  });
});

describe('settings to predict', () => {
  const model = trainModel(training, { name: 'mlr', random: createRandom(1) });

  test('may be spelled in any case, and booleans in any usual way', () => {
    expect(predictRun(model, { INPUT_GB: 40, reducers: 8, disk: 'ssd', compress: 'Yes', idle: 50 })).toEqual(
      predictRun(model, usual),
    );
  });

  test('are filled in, with a warning, when absent', () => {
    expect(predictRun(model, { ...usual, reducers: null }).warnings).toEqual([
      expect.stringMatching(/^reducers is not given; taken as \d/),
    ]);
  });

  test('are refused when a number is not one', () => {
    expect(() => predictRun(model, { ...usual, reducers: 'many' })).toThrow('reducers must be a number, not "many"');
  });
});

test('cross-validation does not reward remembering the other runs of a group', () => {
  const random = createRandom(4);
  const rows = Array.from({ length: 30 }, () => [random(), random(), Math.exp(random())]).flatMap((row) => [
    row,
    row,
    row,
  ]);
  const table = tableOf(['x', 'y', 'time_s'], rows);
  const errorWith = (group?: string[]) =>
    trainModel(datasetOf(table, group), { name: 'boost', random }).crossValidatedMape;
  expect(errorWith()).toBeLessThan(8);
  expect(errorWith(['x'])).toBeGreaterThan(18);
});

test.each([
  [4, 'exhaustive'],
  [8, 'greedy'],
])('among %i parameters the %s search finds the one interaction', (count, search) => {
  const random = createRandom(5);
  const rows = Array.from({ length: 150 }, () => {
    const values = Array.from({ length: count }, () => 1 + random());
    return [...values, Math.exp(values[0]! + 2 * values[1]! * values[3]! + 0.1 * random())];
  });
  const columns = [...'abcdefgh'.split('').slice(0, count), 'time_s'];
  expect(trainModel(datasetOf(tableOf(columns, rows)), { name: 'mlr-i', random }).settings).toMatchObject({
    search,
    pairs: 'b x d',
  });
});

test('a fit on a sample of the rows says so', () => {
  const { notes } = trainModel(datasetOf(simulatedRuns(20_001, 1)), { name: 'mlr', random: createRandom(1) });
  expect(notes).toEqual(['fitted on a random sample of 20000 rows']);
});

test.each([
  ['a power of the size', (size: number) => Math.sqrt(size)],
  ['flat until the size is large', (size: number) => Math.exp(size / 1e5)],
])('mlr finds the scale on which time is %s', (_, timeOf) => {
  const runs = Array.from({ length: 40 }, (_, group) => ({
    values: [1.4 ** group],
    time: timeOf(1.4 ** group),
    group,
  }));
  const dataset = { target: 'time', features: [{ name: 'size', kind: 'number' as const }], runs };
  expect(trainModel(dataset, { name: 'mlr', random: createRandom(1) }).crossValidatedMape).toBeLessThan(1);
});
