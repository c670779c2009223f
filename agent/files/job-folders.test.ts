import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { ListTaskFilesResponse, TaskFile } from '../../shared/generated/mronline/v1/delivery.js';
import { JOB, quietProblems, temporaryDirectory } from '../agent.fixture.js';
import { createJobFolders } from './job-folders.js';

const SORT_MB = 'mapreduce.task.io.sort.mb';
const OTHER_JOB = 'job_1700000000000_0008';

function file(revision: number, changes: Partial<TaskFile> = {}): TaskFile {
  return { jobId: JOB, name: 'm-1', node: '', revision, properties: { [SORT_MB]: String(100 + revision) }, ...changes };
}

function setUp(root = temporaryDirectory()) {
  const jobs = join(root, 'jobs');
  const problems = quietProblems();
  const files = createJobFolders(jobs, 'node-1:8041', problems);
  const path = join(jobs, JOB, 'm-1.properties');
  return {
    root,
    jobs,
    path,
    problems,
    text: () => readFileSync(path, 'utf8'),
    hear: (value: TaskFile) => files.apply({ event: { $case: 'file', value } }),
    hearEnd: (value: string) => files.apply({ event: { $case: 'endedJobId', value } }),
    catchUp: (list: ListTaskFilesResponse, meanwhile?: () => void) =>
      files.catchUp(() => Promise.resolve(list).finally(meanwhile)),
  };
}

test('writes current names and trimmed values', () => {
  const { hear, text } = setUp();
  hear(file(3, { properties: { 'io.sort.mb': ' 160\n', 'mapreduce.map.sort.spill.percent': '0.99' } }));
  expect(text()).toBe('# revision 3\nmapreduce.map.sort.spill.percent=0.99\nmapreduce.task.io.sort.mb=160\n');
});

test('a file for another node is not written', () => {
  const { hear, text } = setUp();
  hear(file(1, { node: 'node-1:8041' }));
  hear(file(2, { node: 'node-2:8041' }));
  expect(text()).toContain('=101');
});

test('the highest revision wins in any order, even across restarts', () => {
  const property = fc.property(fc.array(fc.nat(9), { minLength: 1, maxLength: 6 }), (revisions) => {
    const root = temporaryDirectory();
    for (const revision of revisions) setUp(root).hear(file(revision));
    expect(setUp(root).text()).toContain(`=${100 + Math.max(...revisions)}\n`);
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

test("an ended job's files go and stay gone, unless the master runs it again", async () => {
  const { jobs, hear, hearEnd, catchUp, text } = setUp();
  hear(file(1));
  hear(file(1, { jobId: OTHER_JOB }));
  for (const ended of [JOB, JOB, '', '..']) hearEnd(ended);
  hear(file(2));
  expect(readdirSync(jobs)).toEqual([OTHER_JOB]);
  await catchUp({ files: [file(3)], runningJobIds: [JOB] });
  expect(text()).toContain('=103');
});

test("catching up removes stale jobs only, and follows a restarted master's lower revision", async () => {
  const { jobs, hear, catchUp, text } = setUp();
  hear(file(5));
  hear(file(1, { jobId: OTHER_JOB }));
  mkdirSync(join(jobs, 'lost+found'));
  await catchUp({ files: [file(1)], runningJobIds: [JOB] });
  expect(readdirSync(jobs)).toEqual([JOB, 'lost+found']);
  expect(text()).toContain('=101');
});

test('a list does not undo the broadcasts that overtook it', async () => {
  const { jobs, hear, hearEnd, catchUp, text } = setUp();
  await catchUp({ files: [file(1)], runningJobIds: [JOB] }, () => {
    hear(file(2));
    hear(file(1, { jobId: OTHER_JOB }));
  });
  expect(text()).toContain('=102');
  await catchUp({ files: [file(2)], runningJobIds: [JOB, OTHER_JOB] }, () => hearEnd(JOB));
  expect(readdirSync(jobs)).toEqual([OTHER_JOB]);
});

test('a full disk keeps the old file and is a problem until a catch-up succeeds', async () => {
  const { path, hear, catchUp, text, problems } = setUp();
  hear(file(1));
  symlinkSync('/dev/full', `${path}.tmp`);
  hear(file(2));
  expect(problems.current()).toEqual([expect.stringContaining('no space left')]);
  expect(text()).toContain('=101');
  expect(existsSync(`${path}.tmp`)).toBe(false);
  await catchUp({ files: [file(2)], runningJobIds: [JOB] });
  expect(text()).toContain('=102');
  expect(problems.current()).toEqual([]);
});
