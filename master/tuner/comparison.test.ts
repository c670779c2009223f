import { expect, it } from 'vitest';
import { createRandom, normal } from '../../shared/random.js';
import { beats, gainOver } from './comparison.js';

it('gives an interval even where two tasks on each side agree', () => {
  // Half the weight is on a noise of 0.1, so an error of 0.0707; t is 2.79 at four degrees of freedom; 1 - 0.5 exp(+-0.198).
  const { estimate, low, high } = gainOver([5, 5], [10, 10])!;
  expect([estimate, low, high].map((share) => share.toFixed(2))).toEqual(['0.50', '0.39', '0.59']);
});

it.each([
  [[], [10, 10]],
  [[5], [10]],
  [[5], [10, 10, 10]],
  [[5, 5, 5], [10]],
])('claims nothing from the costs %j against %j', (costs, baseline) => {
  expect([gainOver(costs, baseline), beats(costs, baseline)]).toEqual([undefined, false]);
});

it.each([0.05, 0.15])('holds the true gain nine times in ten, for the better of two at a noise of %s', (noise) => {
  const random = createRandom(7);
  const pair = (cost: number) => [0, 1].map(() => cost * Math.exp(noise * normal(random)));
  const gains = Array.from({ length: 2000 }, () => {
    const [pick, incumbent] = [pair(7), pair(7)];
    return gainOver(beats(pick, incumbent) ? pick : incumbent, pair(10))!;
  });
  expect(gains.filter(({ low, high }) => low < 0.3 && high > 0.3).length).toBeGreaterThan(1800);
});
