import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { REAL_DATA } from '../../../shared/real-data.fixture.js';
import { blankJob, type FinishedJob } from '../history/finished-job.js';
import { tableOfJobs } from './jobs-table.js';
import { readTable } from './read-table.js';

test('a job that succeeded becomes a row of what was known before it ran', async () => {
  const job: FinishedJob = {
    ...blankJob('history'),
    id: 'job_1_0001',
    state: 'SUCCEEDED',
    submitMs: 1000,
    launchMs: 5000,
    finishMs: 65_000,
    counters: { BYTES_READ: 3 * 2 ** 20 },
    configuration: { 'mapreduce.task.io.sort.mb': '200', 'mapreduce.map.java.opts': '-Xmx700m -Duser=me' },
  };
  const { columns, rows, notes } = await tableOfJobs('history', [job, { ...job, id: 'job_1_0002', state: 'KILLED' }]);
  expect(rows.map(({ label }) => label)).toEqual(['job_1_0001']);
  const row = Object.fromEntries(columns.map((name, index) => [name, rows[0]!.cells[index]]));
  expect(row).toMatchObject({ time_s: 60, input_mb: 3, map_heap_mb: 700, 'mapreduce.task.io.sort.mb': 200 });
  expect(columns).not.toContain('mapreduce.map.java.opts');
  expect(notes).toEqual(['Left out 1 job that did not succeed: job_1_0002 (KILLED)']);
});

const HISTORY = `${REAL_DATA}/history/hive-on-hadoop2`;

test.skipIf(!existsSync(HISTORY))('a folder of real history is a table', async () => {
  const { rows, columns, notes } = await readTable(HISTORY, { expected: [] });
  expect(rows.map(({ cells }) => cells[columns.indexOf('maps')])).toEqual([82, 82, 82]);
  expect(notes).toEqual([expect.stringMatching(/^Left out 1 job that did not succeed/)]);
});
