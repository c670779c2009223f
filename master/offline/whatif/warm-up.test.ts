import fc from 'fast-check';
import { expect, test } from 'vitest';
import { warmUpCpuSeconds } from './warm-up.js';

test('a quarter of the input halves the compiling, and a long task has done it all', () => {
  // 1.2 s of loading, 4 s of work, and 2.5 times its root.
  expect([1, 0.25].map((size) => warmUpCpuSeconds(10.2, size))).toEqual([expect.closeTo(6.2), expect.closeTo(3.7)]);
  expect(warmUpCpuSeconds(600, 0.5)).toBeCloseTo(9.2);
});

test('it is part of the counter, and never falls as the input grows', () => {
  const upTo = (max: number) => fc.double({ min: 0, max, noNaN: true });
  fc.assert(
    fc.property(upTo(1000), upTo(10), upTo(10), (countedSeconds, size, more) => {
      expect(warmUpCpuSeconds(countedSeconds, 1)).toBeLessThanOrEqual(countedSeconds + 1e-9);
      expect(warmUpCpuSeconds(countedSeconds, size + more)).toBeGreaterThanOrEqual(
        warmUpCpuSeconds(countedSeconds, size) - 1e-9,
      );
    }),
    { seed: 1 },
  );
});
