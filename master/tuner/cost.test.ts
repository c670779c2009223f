import { expect, test } from 'vitest';
import type { Attempt } from '../domain/attempt.js';
import { MAP_STAGE } from '../engines/mapreduce/job.fixture.js';
import { equationOne, workMs } from './cost.js';

const attempt = (figures: object) => figures as Attempt;

test('a trial is not blamed for a busy node, nor excused its own waiting', () => {
  // 10 s of CPU and 5 s of waiting take 15 s alone, and 3 x 10 + 5 with three threads to a core.
  expect(workMs(attempt({ durationMs: 15_000, cpuMs: 10_000, contention: 1 }))).toBe(15_000);
  expect(workMs(attempt({ durationMs: 35_000, cpuMs: 10_000, contention: 3 }))).toBe(15_000);
});

test("Equation 1 is the paper's sum", () => {
  const map = {
    stage: MAP_STAGE,
    settings: { containerMb: 1000, vcores: 1 },
    meanRssMb: 400,
    cpuMs: 7500,
    durationMs: 10_000,
  };
  const counters = { spilledRecords: 200, outputRecords: 100, combineOutputRecords: 0 };
  // (1 - 0.4) + (1 - 0.75) + 200 / 100 + 10 / 20
  expect(equationOne(attempt({ ...map, ...counters }), 20_000)).toBeCloseTo(3.35);
});
