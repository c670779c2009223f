import { expect, test } from 'vitest';
import type { Situation } from '../domain/situation.js';
import { MAP_STAGE } from '../engines/mapreduce/job.fixture.js';
import { CoreLimit } from './core-limit.js';

/** Each limit in turn on two cores, where a map would use `demandAt(second)` of one. None runs in the first 4 s. */
function limitsOver(seconds: number, demandAt: (second: number) => number) {
  const limit = new CoreLimit(MAP_STAGE, () => undefined);
  const limits: number[] = [];
  for (let second = 0; second < seconds; second++) {
    const tasks = second < 4 ? 0 : limits.at(-1)!;
    const wantedShare = (tasks * demandAt(second)) / 2;
    const contention = Math.max(1, wantedShare);
    const running = Array.from({ length: tasks }, () => ({ cpuCores: demandAt(second) / contention, contention }));
    const map = { stage: MAP_STAGE, running, waiting: 14, latest: new Map(running.entries()) };
    const job = { staysInCluster: true };
    const situation = { nowMs: 1000 * second, seesEachSecond: true, applications: 1, job, progress: [map] };
    const capacity = { cores: 2, busyShare: Math.min(1, wantedShare), containerCores: 0, spareMemoryMb: 4096 };
    const next = limit.update(situation as unknown as Situation, capacity);
    if (next !== limits.at(-1)) limits.push(next);
  }
  return limits;
}

test('more maps are let in when those at the limit leave cores idle, but not for the wait before the first', () => {
  expect(limitsOver(300, () => 0.95)).toEqual([2]);
  expect(limitsOver(300, () => 0.75)).toEqual([2, 3]);
});

test('the limit comes down again after a lull', () => {
  expect(limitsOver(40, (second) => (second < 20 ? 0.75 : 1))).toEqual([2, 3, 2]);
});

test('it follows lulls that keep coming ever more slowly', () => {
  // Fifteen lulls in ten minutes. The first four rises stand for at least 15, 60, 240 and 960 s.
  const limits = limitsOver(600, (second) => (second % 40 < 20 ? 0.7 : 1));
  expect(limits.length).toBeGreaterThan(3);
  expect(limits.length).toBeLessThanOrEqual(8);
});
