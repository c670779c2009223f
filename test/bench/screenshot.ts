// Retakes docs/dashboard.png. Usage: tsx test/bench/screenshot.ts MASTER_URL JOB_ID
import { join } from 'node:path';
import { launchBrowser, openPage } from '../../master/server/web/browser.fixture.js';
import { PACKAGE_DIRECTORY } from '../../shared/package-files.js';

const [url, jobId] = process.argv.slice(2);
if (!url || !jobId) {
  console.error('Give the web address of a master and the id of a job on it.');
  process.exit(2);
}

const browser = await launchBrowser();
try {
  const { page } = await openPage(browser, new URL(`/#/jobs/${jobId}`, url).href, { deviceScaleFactor: 1.5 });
  await page.locator('.timeline canvas[width]').waitFor();
  await page.screenshot({ path: join(PACKAGE_DIRECTORY, 'docs', 'dashboard.png'), fullPage: true });
} finally {
  await browser.close();
}
