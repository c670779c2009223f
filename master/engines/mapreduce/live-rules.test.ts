import { expect, test } from 'vitest';
import { TaskReport } from '../../../shared/generated/mronline/v1/hook.js';
import { BYTES_PER_MB as MB } from '../../../shared/units.js';
import { progressOf } from '../../domain/situation.js';
import { NODE, simulate } from '../../loop/simulated-job.fixture.js';

/** A job whose newest running attempt of a type can be made to report its buffers. Gives what its file then holds. */
function reporter(type: 'map' | 'reduce', afterLaunches: number, spec = {}) {
  const job = simulate(spec);
  job.run(({ launched }) => launched.length > afterLaunches);
  job.step();
  const tuned = job.core.jobs.find(job.spec.id)!;
  const attempt = progressOf(tuned.situation, { id: type }).running.at(-1)!;
  const blank = TaskReport.create({ attemptId: attempt.id, caller: { node: NODE }, interim: true, elapsedMs: 1e6 });
  return (report: object) => {
    tuned.taskReport({ ...blank, ...report });
    return job.fileNamed(attempt.id);
  };
}

const quarterRead = (outputMb: number) => ({
  sortBuffer: { inputShare: 0.25, collectedBytes: (outputMb / 4) * MB, spills: 0 },
});
const SPILL = 'mapreduce.map.sort.spill.percent';

test('a first-wave map whose output will just fit is spared its second spill', () => {
  expect(reporter('map', 0)(quarterRead(90))).toEqual({ [SPILL]: '0.99' });
  expect(reporter('map', 0)(quarterRead(60))).toBeUndefined();
  expect(reporter('map', 0)(quarterRead(130))).toBeUndefined();
});

test('a pinned threshold is not changed', () => {
  expect(reporter('map', 0, { properties: { 'mronline.pin': SPILL } })(quarterRead(90))).toBeUndefined();
});

test("a tuned map that will overflow after all goes back to the job's threshold", () => {
  expect(reporter('map', 4)(quarterRead(400))).toEqual({ [SPILL]: '0.8' });
});

// From a tenth of its input on, the map is also seen to need a merge factor that a first-wave map cannot be given.
test.each([0.01, 0.1])('a long map tries several thresholds and keeps the quickest, reading %s in each', (share) => {
  const report = reporter('map', 0);
  const mbPerPeriod: Record<string, number> = { '0.8': 300, '0.6': 400, '0.9': 250 };
  const tried = ['0.8'];
  let collectedMb = 0;
  for (let period = 0; period < 6; period++) {
    const threshold = tried.at(-1)!;
    collectedMb += mbPerPeriod[threshold]!;
    const sortBuffer = { inputShare: share * (period + 1), collectedBytes: collectedMb * MB, spills: 4 * (period + 1) };
    const next = report({ sortBuffer, elapsedMs: 1e6 + 11_000 * period, properties: { [SPILL]: threshold } })?.[SPILL];
    if (next && next !== threshold) tried.push(next);
  }
  expect(tried).toEqual(['0.8', '0.6', '0.9', '0.6']);
});

test('a reducer whose input turns out to fit keeps it in memory', () => {
  const shuffle = { bufferBytes: 64 * MB, fetchedBytes: 10 * MB, fetchedOutputs: 4, spilled: false };
  expect(reporter('reduce', 16)({ shuffle })).toEqual({
    'mapreduce.reduce.shuffle.merge.percent': '0.99',
    'mapreduce.reduce.input.buffer.percent': '1',
  });
  expect(reporter('reduce', 16)({ shuffle: { ...shuffle, fetchedBytes: 20 * MB } })).toBeUndefined();
});
