import { expect, test } from 'vitest';
import { sum } from '../../../shared/statistics.js';
import { splitsOf } from './splits.js';

test.each([
  ['two files of a block each', 2, 256, 2],
  ['the same, split finely', 2, 40, 8],
  ['one file', 1, 256, 1],
  ['files that were combined', 50, 256, 1],
  ['files not counted', 0, 40, 7],
])('no split spans files: %s', (_, files, splitMb, maps) => {
  expect(sum(splitsOf([128, 128], files, 1, splitMb).map(({ count }) => count))).toBe(maps);
});
