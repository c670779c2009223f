import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Papa from 'papaparse';
import { expect, onTestFinished, test } from 'vitest';
import { formatConfiguration } from '../../shared/hadoop-xml/index.js';
import type { FinishedJob } from '../offline/history/finished-job.js';
import { attempts, jobOf, MB, REAL_HISTORIES } from '../offline/history/history.fixture.js';
import { historyOf } from '../offline/history/jhist/writer.fixture.js';
import { about, wastefulJob, WOULD_SAVE_GB_HOURS } from '../offline/report/report.fixture.js';
import { serveHttp } from '../server/http.fixture.js';
import { register as registerImport } from './import.js';
import { commandsOf } from './in-process.fixture.js';
import { register } from './report.js';

const mronline = commandsOf(register, registerImport);
const reportOf = async (...args: string[]) => JSON.parse((await mronline('report', '--json', ...args)).stdout);

function folderOf(...jobs: FinishedJob[]): string {
  const folder = mkdtempSync(join(tmpdir(), 'mronline-report-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const job of jobs) {
    writeFileSync(join(folder, `${job.id}.jhist`), Buffer.concat([...historyOf('binary', job)]));
    writeFileSync(join(folder, `${job.id}_conf.xml`), formatConfiguration(job.configuration));
  }
  return folder;
}

const threeJobs = () =>
  folderOf(
    wastefulJob(0, { name: 'sales 2023-11-14', queue: 'root.etl' }),
    wastefulJob(1, { name: 'sales 2023-11-15', queue: 'root.etl' }),
    wastefulJob(2, { name: 'audit', user: 'web', queue: 'root.betl' }),
  );

test('it totals a folder, prices the saving and finds the job that recurs', async () => {
  const folder = threeJobs();
  expect(await reportOf(folder, '--price', '2')).toMatchObject({
    untuned: {
      count: 3,
      reservedGbHours: about(15),
      measuredGbHours: about(12),
      usedGbHours: 1.5,
      unusedGbHours: about(10.5),
    },
    all: { wouldSaveMoney: expect.closeTo(6 * WOULD_SAVE_GB_HOURS) },
    wouldResize: 3,
    recurring: [{ name: 'sales 2023-11-14', user: 'etl', count: 2, unusedGbHours: about(7) }],
    users: [{ name: 'etl' }, { name: 'web' }],
    days: [{ name: '2023-11-14' }, { name: '2023-11-15' }, { name: '2023-11-16' }],
  });
  expect((await mronline('report', folder, '--price', '4')).stdout).toContain(
    'Would save (estimate)  8.99 GB-hours  60% of the reserved memory, worth 35.95, with the tasks of 3 jobs resized',
  );
});

test('a master gives the figures of the folder that it imported, under each filter', async () => {
  const [folder, { url }] = [threeJobs(), await serveHttp()];
  await mronline('import', folder, '--url', url);
  const filters = { '--price=1': 3, '--user=web': 1, '--queue=etl': 2, '--since=2023-11-16': 1, '--user=nobody': 0 };
  for (const [flag, count] of Object.entries(filters)) {
    const { notes, ...figures } = await reportOf(folder, flag);
    expect(figures.all.count, flag).toBe(count);
    expect(await reportOf('--url', url, flag)).toMatchObject(figures);
  }
});

test("a queue's whole path finds the jobs that name only its end", async () => {
  expect((await reportOf(folderOf(wastefulJob(0, { queue: 'etl' })), '--queue=root.etl')).all.count).toBe(1);
});

test('a small amount keeps a digit, and an unknown one is not called 0', async () => {
  const brief = jobOf(attempts('map', 1, { seconds: 10, counters: { PEAK_PHYSICAL_BYTES: 720 * MB } }));
  expect((await mronline('report', folderOf(brief))).stdout).toMatch(/Used +0\.002 GB-hours/);
  const unconfigured = folderOf(brief);
  rmSync(join(unconfigured, `${brief.id}_conf.xml`));
  expect((await mronline('report', unconfigured)).stdout).toMatch(/Reserved +unknown +by 1 untuned job/);
});

test('a job that its counters show to be resized counts as saved, and not as a forecast', async () => {
  const counters = { MILLIS_MAPS: 3_600_000, MB_MILLIS_MAPS: 3_600_000 * 1024 };
  expect(await reportOf(folderOf(wastefulJob(0, { counters })))).toMatchObject({
    untuned: { count: 0 },
    tuned: { count: 1, reservedGbHours: about(2), savedGbHours: about(3), wouldSaveGbHours: 0 },
  });
});

test("users' text stays text in a spreadsheet and on a terminal", async () => {
  const users = ['=SUM(A1)', ' @a', '-1+2', 'a;=b', 'é,"x"\u001b[2J'];
  const folder = folderOf(...users.map((user, day) => wastefulJob(day, { user })));
  const file = join(folder, 'report.csv');
  expect((await mronline('report', folder, '--csv', file)).stdout).not.toContain('\u001b');
  const text = readFileSync(file, 'utf8');
  const rows = Papa.parse<Record<string, string>>(text, { header: true }).data.filter((row) => row.section === 'user');
  expect(rows.map(({ name }) => name)).toEqual(["'=SUM(A1)", "' @a", "'-1+2", 'a;=b', 'é,"x" [2J']);
  expect(text).toContain('"a;=b","",1,5.0');
});

test('a damaged file is named and left out, and bad flags are refused', async () => {
  const folder = threeJobs();
  writeFileSync(join(folder, 'bad.jhist'), 'nothing');
  expect(await mronline('report', folder)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('bad.jhist'),
    stdout: expect.stringMatching(/^3 jobs.*leave out 1 file/s),
  });
  await expect(mronline('report', folder, '--price', '$1')).rejects.toThrow('without a currency');
  await expect(mronline('report', folder, '--user', '')).rejects.toThrow('Give a name');
  await expect(mronline('report', '--hadoop-version', '3.4.2')).rejects.toThrow('for a history');
  await expect(mronline('report', folder, '--csv', join(folder, 'bad.jhist'))).rejects.toThrow('would overwrite');
});

test('a terminal gets a progress bar, which is erased, and a pipe none', async () => {
  const folder = threeJobs();
  const { isTTY } = process.stderr;
  onTestFinished(() => void (process.stderr.isTTY = isTTY));
  process.stderr.isTTY = false;
  expect((await mronline('report', folder)).stderr).toBe('');
  process.stderr.isTTY = true;
  const { stderr } = await mronline('report', folder);
  expect(stderr).toContain('] 0 of 3 files');
  expect(stderr.endsWith('\r\u001b[K')).toBe(true);
});

test.skipIf(!existsSync(REAL_HISTORIES))('real histories of MapReduce and Tez are counted once each', async () => {
  const { all, tools, notResized, wouldResize } = await reportOf(REAL_HISTORIES);
  expect(tools).toMatchObject([
    { name: 'Hive', count: 4 },
    { name: 'MapReduce', count: 8 },
    { name: 'Hive on Tez', count: 3 },
  ]);
  expect(notResized.reduce((jobs: number, { count }: { count: number }) => jobs + count, wouldResize)).toBe(all.count);
});
