import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { CHROMIUM, launchBrowser, openPage } from '../../master/server/web/browser.fixture.js';
import { freshPath, sharedCluster } from './cluster.fixture.js';
import { detailOf, ONE_MAP_AT_ONCE, quirkyJava, startWorkload } from './workload.fixture.js';

const OWNED = /Tuning may have failed this job: attempt_\w+_m_000001_0 ran out of heap under mronline's settings/;

test('a job that tuning has failed is told so first everywhere, and its next run is left alone', async () => {
  const cluster = await sharedCluster();
  // The master remembers the job by its name, less any digits, and a second try of this test must start afresh.
  const name = `fragile${randomUUID().replace(/[\d-]/g, '')}`;
  // It is wrongly declared repeatable: its second map dies under our settings, and the next attempt finds its side file.
  const job = {
    ...ONE_MAP_AT_ONCE,
    'workload.reduces': 0,
    'mapreduce.map.maxattempts': 2,
    'workload.name': name,
    'mronline.repeatable': true,
    'mronline.knowledge': true,
    'workload.map.heap.mb': 300,
    'workload.map.heap.tasks': 1,
    ...(await quirkyJava(cluster, { m_000001: 'extra=-Xmx200m' })),
  };
  const run = () => startWorkload(cluster, { ...job, 'workload.side.dir': freshPath('side') }).finished;
  const { exitCode, jobId, stderr } = await run();
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('FileAlreadyExistsException')]);
  expect(stderr.split('\n').find((line) => line.startsWith('mronline:'))).toMatch(OWNED);

  const { master, historyServer } = cluster.sandbox.urls;
  expect((await cluster.succeed(['mronline', 'job', jobId])).stdout.split('\n')[0]).toMatch(OWNED);
  await cluster.usage(jobId);
  const diagnosis = await cluster.run(['mronline', 'diagnose', '--json', `${historyServer}/jobhistory/job/${jobId}`]);
  expect(JSON.parse(diagnosis.stdout).jobs[0].findings[0].message).toMatch(OWNED);
  expect(await (await fetch(`${master}/metrics`)).text()).toMatch(/^mronline_harmed_jobs [1-9]/m);
  if (CHROMIUM) {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const { page } = await openPage(browser, `${master}/#/jobs/${jobId}`);
    expect(await page.getByRole('alert').textContent()).toMatch(OWNED);
    expect(await page.locator('main').textContent()).not.toMatch(/saved/);
  }

  const next = await run();
  expect([next.exitCode, (await detailOf(cluster, next.jobId)).configurations]).toEqual([0, []]);
});
