import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createRandom } from '../../../shared/random.js';
import { mean, sum } from '../../../shared/statistics.js';
import { minimise } from '../../tuner/search/minimise.js';
import type { JobWide } from '../predict/models/job-wide.js';
import { parseWish, pointOf, type Range, settingsAt } from '../predict/models/space.js';
import { accuracyOf, bestTrial, type Goals, nextStep, proposeSettings, type Study, type StudyRun } from './study.js';

const space = ['reducers=1..64', 'split-mb=16..1024', 'slow-start=0..1', 'compress=false..true'].map(
  parseWish,
) as Range[];
const base: Study = { space, trials: [], sampler: 'rrs', model: 'mlr-q', seed: 1 };

/** 100 s at its best: 8 reducers, 256 MB, a slow start of 1 and compression. */
function bowl({ reducers = 1, 'split-mb': splitMb = 128, 'slow-start': slowStart = 0, compress = 0 }: JobWide) {
  return 100 * Math.exp(0.1 * (Math.log(reducers / 8) ** 2 + Math.log(splitMb / 256) ** 2 + 2 - slowStart - compress));
}

function tune(goals: Partial<Goals>, secondsOf: (settings: JobWide) => number | undefined = bowl, study = base) {
  const trials: StudyRun[] = [];
  for (;;) {
    const spent = sum(trials.map(({ seconds = 0 }) => seconds));
    const { plan, stop } = nextStep({ ...study, trials }, { accuracyPercent: 90, mostRuns: 40, ...goals }, spent);
    if (!plan) return { stop, trials };
    trials.push({ ...plan, seconds: secondsOf(plan.settings) });
  }
}

function sample(
  sampler: Study['sampler'],
  seed: number,
  count: number,
  secondsOf: typeof bowl | ((settings: JobWide) => undefined | number) = bowl,
) {
  const trials: StudyRun[] = [];
  while (trials.length < count) {
    const settings = proposeSettings({ ...base, sampler, seed, trials })!;
    trials.push({ purpose: 'sample', settings, seconds: secondsOf(settings) });
  }
  return trials;
}

describe('the space', () => {
  test('any point gives settings in range, which give themselves back', () => {
    const share = fc.double({ min: 0, max: 1, noNaN: true });
    fc.assert(
      fc.property(fc.array(share, { minLength: 4, maxLength: 4 }), (point) => {
        const settings = settingsAt(space, point);
        expect(
          space.every(({ name, lowest, highest }) => settings[name]! >= lowest && settings[name]! <= highest),
        ).toBe(true);
        expect(settingsAt(space, pointOf(space, settings))).toEqual(settings);
      }),
      { seed: 1 },
    );
  });

  test.each([
    ['reducers=4..2', 'LOW..HIGH'],
    ['reducers=0..2', 'from 1 to'],
    ['maps-at-once=0..2', 'start at 1'],
    ['heap=1..2', 'cannot be varied'],
    ['mapred.max.split.size=1..2', 'in megabytes'],
  ])('refuses %s', (text, message) => expect(() => parseWish(text)).toThrow(message));
});

describe('the samplers', () => {
  const seeds = Array.from({ length: 15 }, (_, seed) => seed);
  const lossOf = (sampler: Study['sampler']) =>
    mean(seeds.map((seed) => Math.min(...sample(sampler, seed, 30).map(({ seconds }) => seconds!)) - 100));

  test.each(['rrs', 'genetic'] as const)('%s gets closer than random sampling, from the same opening', (sampler) => {
    expect(sample(sampler, 3, 8)).toEqual(sample('random', 3, 8));
    expect(lossOf(sampler)).toBeLessThan(0.75 * lossOf('random'));
  });

  test('they keep away from what failed', () => {
    // Half of the space fails.
    const trials = sample('random', 1, 40, (settings) => (settings.compress ? undefined : bowl(settings)));
    expect(trials.slice(20).filter(({ seconds }) => seconds === undefined).length).toBeLessThan(5);
  });

  test('the search of a cheap cost finds its lowest point', () => {
    expect(minimise(4, (point) => bowl(settingsAt(space, point)), createRandom(1))!.estimatedCost).toBeLessThan(101);
  });
});

describe('a study', () => {
  test("stops at the accuracy, and then checks the model's best", () => {
    const { stop, trials } = tune({});
    expect(stop).toBe('accuracy');
    expect([trials[0]!.purpose, trials.at(-1)!.purpose]).toEqual(['own', 'check']);
    expect(accuracyOf(trials.slice(0, -2)) ?? 0).toBeLessThan(90);
    expect(bestTrial(trials)!.seconds).toBeLessThan(110);
  });

  test('keeps within each budget, the check included', () => {
    expect(tune({ mostRuns: 11 })).toMatchObject({ stop: 'runs', trials: { length: 11, 10: { purpose: 'check' } } });
    expect(tune({ mostSeconds: 450 }, () => 100)).toMatchObject({ stop: 'time', trials: { length: 4 } });
  });

  test('converges when ten runs bring nothing, and then keeps the settings of the job', () => {
    const { stop, trials } = tune({ accuracyPercent: Infinity }, () => 100);
    // Its own, eight to open, ten in vain, and the check.
    expect([stop, trials.length, bestTrial(trials)!.purpose]).toEqual(['convergence', 20, 'own']);
  });

  test('ends when a small space is used up', () => {
    const { stop, trials } = tune({}, bowl, { ...base, space: [{ name: 'reducers', lowest: 2, highest: 4 }] });
    expect([stop, trials.length, bestTrial(trials)!.settings]).toEqual(['convergence', 4, { reducers: 4 }]);
  });
});
