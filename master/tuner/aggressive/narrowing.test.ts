import { expect, it } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../shared/catalogue.js';
import type { Attempt } from '../../domain/attempt.js';
import { MAP_STAGE } from '../../engines/mapreduce/job.fixture.js';
import { narrowings } from './narrowing.js';

const FIELDS = ['initialHeapMb', 'sortMb'] as const;

/** The 80th percentile of these six is the fifth, 0.5. */
function samples(peakRssMb: number, spilledRecords: number) {
  const counters = { outputRecords: 100, combineInputRecords: 0, combineOutputRecords: 0, spilledRecords };
  const attempt = { stage: MAP_STAGE, settings: DEFAULT_SETTINGS, peakRssMb, ...counters } as Attempt;
  return [0.1, 0.2, 0.3, 0.4, 0.5, 0.6].map((share) => ({ point: [share, share], attempt }));
}

it('raises the lower bounds where memory is over 90% used and records spill twice', () => {
  expect(narrowings('sortMb', FIELDS, samples(950, 200), [])).toMatchObject([
    { field: 'initialHeapMb', side: 'lower', share: 0.5 },
    { field: 'sortMb', side: 'lower', share: 0.5 },
  ]);
});

it('lowers the upper bounds where memory is under half used and records spill once', () => {
  expect(narrowings('sortMb', FIELDS, samples(500, 100), [])).toMatchObject([
    { field: 'initialHeapMb', side: 'upper', share: 0.5 },
    { field: 'sortMb', side: 'upper', share: 0.5 },
  ]);
});

it('leaves memory alone in between, and never cuts off the best point', () => {
  expect(narrowings('sortMb', FIELDS, samples(700, 200), [[0.2, 0.2]])).toMatchObject([
    { field: 'sortMb', share: 0.2 },
  ]);
});

it('waits for three trials', () => {
  expect(narrowings('sortMb', FIELDS, samples(950, 200).slice(0, 2), [])).toEqual([]);
});
