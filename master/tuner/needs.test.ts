import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../shared/catalogue.js';
import { BYTES_PER_MB } from '../../shared/units.js';
import { REDUCE_STAGE } from '../engines/mapreduce/job.fixture.js';
import { recurringJobs } from '../loop/knowledge/recurring.fixture.js';
import { needsOf } from './needs.js';

describe("a spilling reducer's program", () => {
  const reducer = (taskId, liveHeapMb, settings = {}) => ({
    stage: REDUCE_STAGE,
    state: 'succeeded',
    confirmed: true,
    taskId,
    liveHeapMb,
    peakRssMb: 700,
    inputBytes: 500 * BYTES_PER_MB,
    spilledRecords: 1000,
    settings: { ...DEFAULT_SETTINGS, ...settings },
  });
  const own = reducer('r0', 530);
  // Its buffer holds at most 200 x 0.08 x 1.25 = 20 MB.
  const small = reducer('r1', 40, { heapMb: 200, shuffleBufferPercent: 0.08 });
  const programHeapMb = (...ended) => needsOf(ended)?.programHeapMb;

  test('is taken to hold all that was live, while nothing shows otherwise', () => {
    expect([programHeapMb(own), programHeapMb(small)]).toEqual([530, 40]);
  });

  test('is not charged for a large buffer once a sibling has done with a small one', () => {
    expect(programHeapMb(own, small)).toBe(530 - 500 + 20);
  });

  test('is still charged for it beside a sibling with little input', () => {
    expect(programHeapMb(own, { ...small, inputBytes: 0, spilledRecords: 0 })).toBe(530);
  });

  test('is charged for it if its task died in a smaller heap', () => {
    expect(programHeapMb({ ...own, state: 'forgiven' }, own, small)).toBe(530);
  });
});

test('a job with few tasks shrinks again after a run in which they needed more', () => {
  const { run } = recurringJobs();
  const firstMapMb = (programHeapMb) => run({ programHeapMb: () => programHeapMb }).firstMap.containerMb;
  expect([300, 30, 30].map(firstMapMb)).toEqual([512, 896, 512]);
});
