import { expect, onTestFinished, test } from 'vitest';
import type { JobDetail, JobSummary } from '../../master/domain/views.js';
import { CHROMIUM, launchBrowser, NO_CHROMIUM, openPage } from '../../master/server/web/browser.fixture.js';
import { freshPath, sharedCluster, tuned } from './cluster.fixture.js';
import { PATIENTLY } from './workload.fixture.js';

test('the dashboard shows a job that was tuned on the real cluster, and its nodes', async ({ skip }) => {
  skip(!CHROMIUM, NO_CHROMIUM);
  const cluster = await sharedCluster();
  const tunedJob = async () =>
    (await cluster.master<{ jobs: JobSummary[] }>('/api/v1/jobs?state=succeeded')).jobs.find(
      ({ mode, imported }) => mode === 'conservative' && !imported,
    );
  if (!(await tunedJob())) {
    const input = await cluster.writeInput(['one two', 'two three', 'three four']);
    await cluster.succeed(tuned(cluster.example('wordcount', input, freshPath('counts'))));
    await expect.poll(tunedJob, PATIENTLY).toBeDefined();
  }
  const job = await cluster.master<JobDetail>(`/api/v1/jobs/${(await tunedJob())!.id}`);

  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const { page, problems } = await openPage(browser, `${cluster.sandbox.urls.master}/#/jobs/${job.id}`);
  await page.getByRole('img', { name: 'Timeline' }).press('Home');
  await page.getByRole('status').getByText(job.attempts[0]!.node).waitFor();
  expect(await page.locator('h1').textContent()).toBe(job.name);
  const shown = await page.getByRole('region', { name: 'Decisions' }).textContent();
  for (const { message } of job.decisions.slice(-10)) expect(shown).toContain(message);

  await page.getByRole('link', { name: 'Cluster' }).click();
  await page.getByRole('table', { name: 'Nodes' }).getByText(job.attempts[0]!.node).waitFor();
  expect(problems).toEqual([]);
});
