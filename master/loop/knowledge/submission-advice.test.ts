import { expect, it } from 'vitest';
import { recurringJobs, type Spec } from './recurring.fixture.js';
import type { SubmissionAdvice } from './submission-advice.js';

const SIZE = 'yarn.app.mapreduce.am.resource.mb';
const ADVISED = { description: { applicationMasterMb: 768 } };

function command() {
  const jobs = recurringJobs();
  const specOf = (runId: string, spec: Spec = {}) => ({
    ...spec,
    properties: { 'mronline.run.command': 'key', 'mronline.run.id': runId, ...spec.properties },
  });
  return {
    ...jobs,
    run: (runId: string, spec?: Spec) => jobs.run(specOf(runId, spec)),
    submit: (runId: string, spec?: Spec) => jobs.submit(specOf(runId, spec)),
    ask: async () => (await jobs.call('GET', 'submissions/key')).json<SubmissionAdvice>(),
  };
}

it('advises from earlier runs, and again after the advice has worked', async () => {
  const { run, ask } = command();
  expect((await ask()).properties).toEqual({});
  run('a');
  // The least heap and 320 MB beside it make 704, granted as 768.
  const properties = {
    [SIZE]: '768',
    'mronline.am.jvm-flags': '-Xmx384m -Xms384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1',
  };
  expect((await ask()).properties).toEqual(properties);
  run('b', ADVISED);
  expect((await ask()).properties).toEqual(properties);
});

it("sizes for a command's largest job", async () => {
  const { run, ask } = command();
  run('a', { maps: 400, reduces: 0, cpuMs: () => 1000, description: { name: 'large' } });
  run('a');
  // 3 x 50 MB live, and 0.1 MB for each of 8 x 400 tasks, is 470.
  expect((await ask()).properties['mronline.am.jvm-flags']).toContain('-Xmx480m');
});

it.each<[Spec, RegExp]>([
  [{ maps: 501, reduces: 0, cpuMs: () => 500 }, /more than 500 tasks/],
  [{ properties: { 'mapreduce.map.maxattempts': '1' } }, /must not run twice/],
  [{ properties: { 'mapreduce.job.ubertask.enable': 'true' } }, /inside its ApplicationMaster/],
  [{ description: { jarBytes: 9 } }, /code or data changed/],
  [{ description: { name: 'another' } }, /earlier ones did not/],
  [{ description: { user: 'other' } }, /several users/],
  [{ programHeapMb: () => 9000 }, /has not succeeded/],
])('gives no advice after %j', async (spec, reason) => {
  const { run, ask } = command();
  run('a');
  run('b', spec);
  expect(await ask()).toEqual({ properties: {}, reason: expect.stringMatching(reason) });
});

it('withdraws advice that no run survived, though later runs succeed without it', async () => {
  const { run, ask, clock, call } = command();
  run('a');
  await ask();
  expect((await ask()).reason).toMatch(/not reported success yet/);
  run('b');
  clock.nowMs += 3600_000;
  expect((await ask()).reason).toMatch(/never reported success/);
  const { id } = run('c');
  expect((await ask()).properties).toEqual({});
  await call('DELETE', `recurring/${id}`);
  run('d');
  expect((await ask()).properties).toHaveProperty([SIZE]);
});

it('withdraws it when an advised job falls silent, or a later job of the run never appears', async () => {
  const silent = command();
  silent.run('a');
  await silent.ask();
  silent.submit('b', ADVISED).step();
  silent.core.jobs.sweep(silent.clock.nowMs + 3600_000);
  expect((await silent.ask()).reason).toMatch(/never reported success/);

  const short = command();
  short.run('a');
  short.run('a');
  await short.ask();
  short.run('b', ADVISED);
  short.clock.nowMs += 3600_000;
  expect((await short.ask()).reason).toMatch(/never reported success/);
});
