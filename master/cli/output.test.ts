import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { attempts, JOB_ID, jobOf } from '../offline/history/history.fixture.js';
import { historyOf } from '../offline/history/jhist/writer.fixture.js';
import { html } from '../offline/predict/markup.js';
import { reportNode, serveHttp } from '../server/http.fixture.js';
import { parsePageData } from '../server/web/page-data.js';
import { register as diagnose } from './diagnose.js';
import { register as importJobs } from './import.js';
import { commandsOf } from './in-process.fixture.js';
import { register as job } from './job.js';
import { register as jobs } from './jobs.js';
import { printScreen } from './output.js';
import { register as top } from './top.js';

const TEXT = 'a\u001b[2J\u009b2J\u007f\r\u202e\u2067\u200f\u2028z';
const NOT_PLAIN = /[^\n -~]/;
const mronline = commandsOf(diagnose, importJobs, job, jobs, top);

test("users' control and direction characters reach no terminal, and JSON loses none", async () => {
  const { core, directory, url } = await serveHttp();
  const failed = jobOf(attempts('map', 1, { error: `Error: ${TEXT}` }), {}, { name: TEXT, user: TEXT, queue: TEXT });
  writeFileSync(join(directory, `${TEXT}.jhist`), Buffer.concat([...historyOf('binary', failed)]));
  writeFileSync(join(directory, `bad ${TEXT}.jhist`), 'no history');
  reportNode(core, TEXT);
  const asking = [['import', directory], ['jobs'], ['job', JOB_ID], ['top']].map((words) => [...words, '--url', url]);
  for (const words of [['diagnose', directory], ...asking]) {
    const [plain, json] = [await mronline(...words), await mronline(...words, '--json')];
    expect(plain.stdout + plain.stderr + json.stdout + json.stderr).not.toMatch(NOT_PLAIN);
    expect(JSON.stringify(JSON.parse(json.stdout))).toContain(JSON.stringify(TEXT).slice(1, -1));
  }
});

test('a screen holds no escape but the one that clears it', () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  process.stdout.rows = 3;
  printScreen(`${TEXT}\nsecond\nthird`);
  const [written] = write.mock.calls[0]!;
  write.mockRestore();
  expect(written).toBe('\u001b[H\u001b[2Ja [2J 2J z\nsecond\n');
});

test('pages drop direction overrides, and keep right-to-left words', () => {
  expect(parsePageData(JSON.stringify({ jobs: [{ name: 'דוח\u202e 1' }] }))).toEqual({ jobs: [{ name: 'דוח 1' }] });
  expect(html`<td>${'דוח\u202e 1'}</td>`.text).toBe('<td>דוח 1</td>');
});
