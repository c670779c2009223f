import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { Fitter } from './fitter.js';
import { SimulatedJob, simulate } from './simulated-job.fixture.js';

function testRunBesideAnotherJob() {
  const job = simulate({ maps: 40, cores: 8, nodeMb: 16_384, properties: { 'mronline.mode': 'aggressive' } });
  job.step();
  new SimulatedJob(job.core, { id: 'job_1800000000000_0002' }).step();
  job.core.jobs.sweep(job.clock.nowMs);
  return job;
}

const measuredTrials = (job: SimulatedJob) =>
  job
    .run()
    .settings.search!.map!.trials.filter(({ label, state }) => label.startsWith('trial') && state === 'measured');

test('beside other jobs, a wave waits for its fit on the other thread, and runs what that chose', async () => {
  const fits = vi.spyOn(Fitter.prototype, 'fit');
  const job = testRunBesideAnotherJob();
  while (job.finalState === '') {
    job.step();
    while (fits.mock.results.some(({ value }) => !value.done)) await sleep(5);
  }
  const ofMaps = fits.mock.results.filter((_, nth) => fits.mock.calls[nth]![0].type === 'map');
  const chosen = ofMaps.flatMap(({ value }) => value.state.unfinished);
  fits.mockRestore();
  expect(chosen.length).toBeGreaterThan(20);
  expect(measuredTrials(job)).toHaveLength(chosen.length);
}, 120_000);

test.each([true, false])('a fit that gives nothing (done: %s) is made in place', (done) => {
  const fits = vi.spyOn(Fitter.prototype, 'fit').mockImplementation(() => ({ done }));
  expect(measuredTrials(testRunBesideAnotherJob()).length).toBeGreaterThan(20);
  expect(fits).toHaveBeenCalled();
  fits.mockRestore();
});
