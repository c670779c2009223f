import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { register } from '../cli/doctor.js';
import { commandsOf } from '../cli/in-process.fixture.js';
import { simulate } from '../loop/simulated-job.fixture.js';
import { serveHttp } from '../server/http.fixture.js';

const mronline = commandsOf(register);

async function masterWithJob() {
  const job = simulate();
  job.run();
  const { url, core, clock } = await serveHttp(job.master);
  core.database.pragma('wal_checkpoint(TRUNCATE)');
  async function expectFault(fault?: string) {
    const health = await fetch(`${url}/healthz`);
    expect([health.status, await health.json()]).toMatchObject([
      fault ? 503 : 200,
      { ok: !fault, storeFaults: fault ? [fault] : [] },
    ]);
    const metrics = await (await fetch(`${url}/metrics`)).text();
    expect(/store_fault\{fault="(.*)"\} 1/.exec(metrics)?.[1]).toBe(fault);
    const { checks } = JSON.parse((await mronline('doctor', '--url', url, '--resource-manager', url, '--json')).stdout);
    expect(checks).toContainEqual(expect.objectContaining({ link: 'store', severity: fault ? 'error' : 'ok' }));
  }
  /** From the second page on. In another process, as closing the file in this one would end SQLite's locks. */
  const overwrite = (source: string) =>
    spawnSync('dd', [
      `if=${source}`,
      `of=${core.database.name}`,
      'bs=4096',
      'skip=1',
      'seek=1',
      'count=30',
      'conv=notrunc',
    ]);
  return { url, core, clock, expectFault, overwrite };
}

test('an idle master finds damage that its cache hides, and is well once that is mended', async () => {
  const { core, clock, expectFault, overwrite } = await masterWithJob();
  const whole = `${core.database.name}.whole`;
  spawnSync('cp', [core.database.name, whole]);
  for (const [source, fault] of [
    ['/dev/zero', 'damaged'],
    [whole, undefined],
  ] as const) {
    overwrite(source);
    clock.nowMs += 30_000;
    core.storeHealth.probe();
    await core.storeHealth.scanIfDue();
    await expectFault(fault);
  }
});

test('damage that a request meets is told at once', async () => {
  const { url, core, expectFault, overwrite } = await masterWithJob();
  overwrite('/dev/zero');
  core.database.pragma('shrink_memory');
  expect((await fetch(`${url}/api/v1/jobs`)).status).toBe(500);
  await expectFault('damaged');
});

test('a store that takes no writes is told, until it does', async () => {
  const { core, expectFault } = await masterWithJob();
  for (const fault of ['unwritable', undefined]) {
    core.database.pragma(`query_only = ${fault !== undefined}`);
    core.storeHealth.probe();
    await expectFault(fault);
  }
});
