import { expect, test } from 'vitest';
import { TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import { NODE, SimulatedJob } from '../loop/simulated-job.fixture.js';
import { serveHttp } from './http.fixture.js';

async function scrapedMaster() {
  const { core, clock, server } = await serveHttp();
  const job = new SimulatedJob(core, {}, clock);
  job.run(({ running }) => running.some(({ ranMs }) => ranMs > 1000));
  core.jobs.planChanged();
  core.commits.commit();
  async function figures(...series: string[]) {
    const lines = (await server.inject('/metrics')).body.split('\n');
    return series.map((name) => Number(lines.find((line) => line.startsWith(`mronline_${name} `))?.split(' ')[1]));
  }
  return { core, clock, job, figures };
}

test("a pass adds one run and some time to each of the loop's steps, and a scrape adds nothing", async () => {
  const { job, figures } = await scrapedMaster();
  const ofSteps = (name: string) =>
    figures(...['monitor', 'tuner', 'configurator'].map((step) => `${name}{step="${step}"}`));
  const [runs, seconds] = [await ofSteps('step_runs_total'), await ofSteps('step_seconds_total')];
  expect(await ofSteps('step_seconds_total')).toEqual(seconds);
  job.step();
  expect(await ofSteps('step_runs_total')).toEqual(runs.map((count) => count + 1));
  expect((await ofSteps('step_seconds_total')).map((now, at) => now > seconds[at]!)).toEqual([true, true, true]);
});

test('the queues and the lag of the store follow a job from its news to its commit', async () => {
  const { core, clock, job, figures } = await scrapedMaster();
  const waits = () => figures('queued_jobs{queue="plan"}', 'queued_jobs{queue="store"}', 'lag_seconds{of="store"}');
  expect(await waits()).toEqual([0, 0, 0]);
  const { attemptId } = job.running[0]!.report;
  core.jobs.taskReport(TaskReport.create({ attemptId, caller: { node: NODE }, elapsedMs: 1e6 }));
  expect(await waits()).toEqual([1, 0, 0]);
  core.jobs.planChanged();
  clock.nowMs += 2000;
  expect(await waits()).toEqual([0, 1, 2]);
  core.commits.commit();
  expect(await waits()).toEqual([0, 0, 0]);
  expect((await figures('lag_seconds{of="main-thread"}'))[0]).toBeGreaterThanOrEqual(0);
});
