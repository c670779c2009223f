import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { openDatabase } from '../../store/database.js';
import { HistoryStore } from '../../store/history-store.js';
import { JobStore } from '../../store/job-store.js';
import { attempts, jobOf } from '../history/history.fixture.js';
import { importedJob } from '../history/imported-job.js';
import { readTable } from './read-table.js';

const folder = mkdtempSync(join(tmpdir(), 'mronline-recorded-'));
afterAll(() => rmSync(folder, { recursive: true }));
const options = { expected: [], url: '' };

test('a store that is in use gives a row for each job', async () => {
  const database = openDatabase(folder);
  const job = jobOf([...attempts('map', 4), ...attempts('reduce', 2)], { 'mapreduce.task.io.sort.mb': 250 });
  await new HistoryStore(database, new JobStore(database)).add(importedJob(job), 0);
  const { columns, rows } = await readTable(folder, options);
  database.close();
  expect(rows.map(({ cells }) => Object.fromEntries(columns.map((name, index) => [name, cells[index]])))).toMatchObject(
    [{ time_s: 240, input_mb: 512, maps: 4, reduces: 2, 'mapreduce.task.io.sort.mb': 250 }],
  );
});

test('another file is refused by name', async () => {
  writeFileSync(join(folder, 'other.db'), 'not a database');
  await expect(readTable(join(folder, 'other.db'), options)).rejects.toThrow("other.db as a master's store");
});
