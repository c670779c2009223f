import { expect, test } from 'vitest';
import { Allowance } from './allowance.js';

test('refuses while in debt, and neither a refusal nor a question costs or earns anything', () => {
  const allowance = new Allowance({ perSecond: 10, burst: 5 });
  expect(allowance.trySpend(8, 0)).toBe(true);
  expect(allowance.trySpend(1, 100)).toBe(false);
  expect(allowance.waitMs(9000)).toBe(0);
  // 3 owed, less 1 earned in 100 ms, at 10 a second.
  expect(allowance.waitMs(100)).toBe(200);
  expect(allowance.trySpend(1, 300)).toBe(true);
});

test('goes on paying off its debt after the clock is set back', () => {
  const allowance = new Allowance({ perSecond: 10, burst: 5 });
  allowance.spend(8, 60_000);
  expect([0, 300].map((nowMs) => allowance.trySpend(1, nowMs))).toEqual([false, true]);
});
