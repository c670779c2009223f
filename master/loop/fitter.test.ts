import { setTimeout as sleep } from 'node:timers/promises';
import { serialize } from 'node:v8';
import { execa } from 'execa';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MAP_RULES } from '../engines/mapreduce/map-rules.js';
import { fit } from '../tuner/aggressive/fit.js';
import type { Fit, FitRequest } from '../tuner/strategy.js';
import { Fitter } from './fitter.js';
import { simulate, SimulatedJob } from './simulated-job.fixture.js';

function testRunBesideAnotherJob() {
  const job = simulate({ maps: 40, cores: 8, nodeMb: 16_384, properties: { 'mronline.mode': 'aggressive' } });
  job.step();
  new SimulatedJob(job.core, { id: 'job_1800000000000_0002' }).step();
  job.core.jobs.sweep(job.clock.nowMs);
  return job;
}

function watchFits() {
  const fits = vi.spyOn(Fitter.prototype, 'fit');
  onTestFinished(() => fits.mockRestore());
  return fits;
}

async function finish(...fits: Fit[]) {
  while (fits.some(({ done }) => !done)) await sleep(5);
}

const measuredTrials = (job: SimulatedJob) =>
  job
    .run()
    .settings.search!.map!.trials.filter(({ label, state }) => label.startsWith('trial') && state === 'measured');

test('beside other jobs, a wave waits for its fit on the other thread, and runs what that chose', async () => {
  const fits = watchFits();
  const job = testRunBesideAnotherJob();
  while (job.finalState === '') {
    job.step();
    await finish(...fits.mock.results.map(({ value }) => value));
  }
  const ofMaps = fits.mock.results.filter((_, nth) => fits.mock.calls[nth]![0].stage.type === 'map');
  const chosen = ofMaps.flatMap(({ value }) => value.state.unfinished);
  expect(chosen.length).toBeGreaterThan(20);
  expect(measuredTrials(job)).toHaveLength(chosen.length);
}, 120_000);

test.each([true, false])('a fit that gives nothing (done: %s) is made in place', (done) => {
  const fits = watchFits().mockImplementation(() => ({ done }));
  expect(measuredTrials(testRunBesideAnotherJob()).length).toBeGreaterThan(20);
  expect(fits).toHaveBeenCalled();
});

/** What a test run asks for once its search has a model to fit. */
function lateRequest(): FitRequest {
  const fits = watchFits().mockImplementation(() => ({ done: true }));
  testRunBesideAnotherJob().run(({ launched }) => launched.length > 30);
  const [request] = fits.mock.lastCall!;
  fits.mockRestore();
  return structuredClone(request);
}

test('each fit gets the points that it would get in place, and one that throws is logged and harms no other', async () => {
  const request = lateRequest();
  const logged: string[] = [];
  const fitter = new Fitter(pino({}, { write: (line) => logged.push(line) }));
  const requests = [1, 2].map((seed) => ({ ...request, seed }));
  const onDone = vi.fn();
  const broken = fitter.fit({ ...request, prior: undefined as never }, onDone);
  const fits = requests.map((one) => fitter.fit(one, onDone));
  expect(fits).toEqual([{ done: false }, { done: false }]);
  await finish(broken, ...fits);
  expect(fits.map(({ state }) => state)).toEqual(requests.map((one) => fit(one, MAP_RULES)));
  expect(fits[0]!.state!.unfinished).not.toEqual(fits[1]!.state!.unfinished);
  expect(broken).toEqual({ done: true });
  expect(onDone).toHaveBeenCalledTimes(3);
  expect(logged).toEqual([expect.stringContaining('could not be fitted')]);
});

test('an idle thread keeps no process alive', async () => {
  const program = `import(${JSON.stringify(new URL('fitter.ts', import.meta.url))}).then(({ Fitter }) => {
    const fit = new Fitter(console).fit(require('node:v8').deserialize(require('node:fs').readFileSync(0)), () => {});
    process.on('exit', () => console.log(fit.state.name));
  })`;
  const { stdout } = await execa('node', ['--import', 'tsx', '--eval', program], { input: serialize(lateRequest()) });
  expect(stdout).toBe('model');
});
