import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { importedJob } from '../../offline/history/imported-job.js';
import { wastefulJob } from '../../offline/report/report.fixture.js';
import { serveHttp } from '../http.fixture.js';
import { standalonePage } from '../job-page-file.js';
import { CHROMIUM, clippedTexts, launchBrowser, NO_CHROMIUM, openPage } from './browser.fixture.js';

const MARKUP = '</script><b id="injected">weekly</b>';

test('the dashboard shows the report and narrows it, and its file shows the same', async ({ skip }) => {
  skip(!CHROMIUM, NO_CHROMIUM);
  const { core, url, get, directory } = await serveHttp();
  for (const [day, user] of ['etl', 'etl', 'web'].entries())
    await core.history.add(importedJob(wastefulJob(day, { user, name: MARKUP })), core.now());
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());

  const { page, problems } = await openPage(browser, url);
  await page.getByRole('link', { name: 'Report' }).click();
  await page.getByText('8.99 GB-hours').waitFor();
  await page.getByLabel('User', { exact: true }).fill('etl');
  await page.getByLabel('Price of a GB-hour').fill('2');
  await page.getByRole('button', { name: 'Show' }).click();
  await page.getByText('worth 11.98, with the tasks of 2 jobs resized').waitFor();
  await page.getByRole('img', { name: '2023-11-15: Used 0.50, Unused 3.50, Not measured 1.00 GB-hours' }).waitFor();

  const file = join(directory, 'report.html');
  writeFileSync(file, await standalonePage('report', await get('report?user=etl&pricePerGbHour=2')));
  const sent = await openPage(browser, pathToFileURL(file).href, { viewport: { width: 390, height: 800 } });
  await sent.page.getByText(MARKUP).waitFor();
  expect(await sent.page.locator('.report').textContent()).toBe(await page.locator('.report').textContent());
  expect(await clippedTexts(sent.page)).toEqual([]);
  expect([...problems, ...sent.problems]).toEqual([]);
});
