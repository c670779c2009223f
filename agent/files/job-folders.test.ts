import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { TaskFile } from '../../shared/generated/mronline/v1/delivery.js';
import { JOB, quietProblems, temporaryDirectory } from '../agent.fixture.js';
import { createJobFolders } from './job-folders.js';

const SORT_MB = 'mapreduce.task.io.sort.mb';
const OTHER_JOB = 'job_1700000000000_0008';

function file(revision: number, changes: Partial<TaskFile> = {}): TaskFile {
  return { jobId: JOB, name: 'm-1', revision, properties: { [SORT_MB]: String(100 + revision) }, ...changes };
}

function setUp(root = temporaryDirectory()) {
  const jobs = join(root, 'jobs');
  const problems = quietProblems();
  const clock = { nowMs: 0 };
  const files = createJobFolders(jobs, problems, () => clock.nowMs);
  const path = join(jobs, JOB, 'm-1.properties');
  const hear = (value: TaskFile) => files.write(value);
  return { root, jobs, path, problems, clock, files, hear, text: () => readFileSync(path, 'utf8') };
}

test('writes current names and trimmed values', () => {
  const { hear, text } = setUp();
  hear(file(3, { properties: { 'io.sort.mb': ' 160\n', 'mapreduce.map.sort.spill.percent': '0.99' } }));
  expect(text()).toBe('# revision 3\nmapreduce.map.sort.spill.percent=0.99\nmapreduce.task.io.sort.mb=160\n');
});

test('the highest revision wins in any order', () => {
  const property = fc.property(fc.array(fc.nat(9), { minLength: 1, maxLength: 6 }), (revisions) => {
    const { hear, text } = setUp();
    for (const revision of revisions) hear(file(revision));
    expect(text()).toContain(`=${100 + Math.max(...revisions)}\n`);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test.each<[Partial<TaskFile>, string]>([
  [{ jobId: '../outside' }, 'not a job id'],
  [{ name: '../../outside' }, 'a name holds only'],
  [{ name: '' }, 'a name holds only'],
  [{ properties: { [SORT_MB]: '64', 'mapreduce.job.map.class': 'Other' } }, 'not in the catalogue'],
  [{ properties: { [SORT_MB]: '4096' } }, 'from 1 to 2047'],
  [{ properties: { [SORT_MB]: '64\nother=1' } }, 'from 1 to 2047'],
])('refuses the whole of %j', (changes, reason) => {
  const { root, hear, problems } = setUp();
  hear(file(1, changes));
  expect(readdirSync(root)).toEqual([]);
  expect(problems.current()).toEqual([expect.stringContaining(reason)]);
});

test("an ended job's files go, and no others", () => {
  const { jobs, hear, files } = setUp();
  hear(file(1));
  hear(file(1, { jobId: OTHER_JOB }));
  for (const ended of [JOB, JOB, '', '..']) files.remove(ended);
  expect(readdirSync(jobs)).toEqual([OTHER_JOB]);
});

test("follows a restarted master's lower revision", () => {
  const { hear, files, text } = setUp();
  hear(file(5));
  files.forgetRevisions();
  hear(file(1));
  expect(text()).toContain('=101');
});

test("an earlier agent's files go once their job has had no container for ten minutes", () => {
  const { root, jobs, hear } = setUp();
  hear(file(1));
  hear(file(1, { jobId: OTHER_JOB }));
  mkdirSync(join(jobs, 'lost+found'));
  const { files, clock } = setUp(root);
  clock.nowMs = 600_000;
  files.sweep((jobId) => jobId === JOB);
  expect(readdirSync(jobs)).toHaveLength(3);
  clock.nowMs += 1;
  files.sweep(() => false);
  expect(readdirSync(jobs)).toEqual([JOB, 'lost+found']);
});

test('a full disk keeps the old file and is a problem until another try succeeds', () => {
  const { path, hear, files, text, problems } = setUp();
  hear(file(1));
  symlinkSync('/dev/full', `${path}.tmp`);
  hear(file(2));
  expect(problems.current()).toEqual([expect.stringContaining('no space left')]);
  expect(text()).toContain('=101');
  expect(existsSync(`${path}.tmp`)).toBe(false);
  files.sweep(() => true);
  expect(text()).toContain('=102');
  expect(problems.current()).toEqual([]);
});
