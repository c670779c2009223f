import { expect, test } from 'vitest';
import { describeRatio } from './ratios.js';
import { runInTurn } from './rounds.js';

test('each arm takes each place in turn, and keeps its own result', async () => {
  let order = '';
  const run = (arm: string) => Promise.resolve((order += arm).length);
  const rounds = [];
  for (const round of [1, 2, 3, 4]) rounds.push(await runInTurn(['a', 'b', 'c'], round, run));
  expect(order).toBe('abc' + 'bca' + 'cab' + 'abc');
  expect(rounds[1]).toEqual({ b: 4, c: 5, a: 6 });
});

test('a ratio is the median of those within pairs, not the ratio of two medians', () => {
  const pair = (baseline: number, tuned: number) => ({ baseline: { seconds: baseline }, tuned: { seconds: tuned } });
  // The medians are 200 and 100, whose ratio would be 0.50.
  expect(describeRatio([pair(100, 90), pair(200, 160), pair(400, 100)], 'seconds')).toBe('0.80 (0.25 to 0.90)');
  expect(describeRatio([pair(100, 90)], 'seconds')).toBe('0.90');
});
