import { expect, test } from 'vitest';
import type { Situation } from '../domain/situation.js';
import { MAP_STAGE } from '../engines/mapreduce/job.fixture.js';
import { CoreLimit } from './core-limit.js';

/** The limit on two cores after half a minute, of which the first 4 s pass before any map runs. */
function limitAt(busyShare: number) {
  const limit = new CoreLimit(MAP_STAGE, () => undefined);
  const limits = Array.from({ length: 30 }, (_, second) => {
    const running = second < 4 ? [] : [{ cpuCores: 0.7 }, { cpuCores: 0.7 }];
    const map = { stage: MAP_STAGE, running, waiting: 14, latest: new Map(running.entries()) };
    const situation = { nowMs: 1000 * second, seesEachSecond: true, job: { staysInCluster: true }, progress: [map] };
    const capacity = { cores: 2, busyShare: second < 4 ? 0.2 : busyShare, spareMemoryMb: 4096 };
    return limit.update(situation as unknown as Situation, capacity);
  });
  return limits.at(-1);
}

test('more maps are let in when those at the limit leave cores idle, but not for the wait before the first', () => {
  expect([0.95, 0.75].map(limitAt)).toEqual([2, 3]);
});
