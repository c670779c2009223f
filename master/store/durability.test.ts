import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { credentials } from '@grpc/grpc-js';
import Sqlite from 'better-sqlite3';
import { execa } from 'execa';
import { expect, it, onTestFinished, vi } from 'vitest';
import { askMaster } from '../../shared/client/ask-master.js';
import { createParameterClient } from '../../shared/client/parameter-client.js';
import { type JobReport, HookServiceClient } from '../../shared/generated/mronline/v1/hook.js';
import { PACKAGE_DIRECTORY } from '../../shared/package-files.js';
import { testCore } from '../loop/core.fixture.js';
import { simulate } from '../loop/simulated-job.fixture.js';
import { openDatabase } from './database.js';
import { MIGRATIONS } from './migrations.js';

function freshDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'mronline-store-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

it('loses nothing acknowledged when the master is killed', async () => {
  const job = simulate({ maps: 4 });
  const heard = vi.spyOn(job.core.jobs, 'heartbeat');
  const { id, recurringId } = job.run();
  const [, first, ...rest] = heard.mock.calls.map(([request]) => request);

  const directory = freshDirectory();
  const child = execa(process.execPath, ['--import', 'tsx', 'master/store/killed-master.fixture.ts', directory], {
    cwd: PACKAGE_DIRECTORY,
    reject: false,
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const { master, url } = JSON.parse(String(await once(child.stdout, 'data')));
  const hook = new HookServiceClient(master, credentials.createInsecure());
  const client = createParameterClient({ master });
  const heartbeat = promisify<JobReport, unknown>(hook.heartbeat.bind(hook));
  await heartbeat(first!);
  await client.setJobParameters(id, { 'io.sort.mb': 64 });
  for (const request of rest) await heartbeat(request);
  await askMaster(url, `recurring/${id}/choices`, { method: 'POST', body: { pin: { 'io.sort.factor': '30' } } });
  child.kill('SIGKILL');
  expect((await child).signal).toBe('SIGKILL');
  hook.close();
  client.close();

  const { core } = testCore(directory);
  expect(core.userValueStore.load(id).get('map')).toEqual({ sortMb: 64 });
  expect(core.store.decisions(id).map(({ rule }) => rule)).toContain('user-values');
  expect(core.knowledge.find(recurringId!)).toMatchObject({
    lastRun: { id, state: 'SUCCEEDED' },
    pinned: { 'mapreduce.task.io.sort.factor': '30' },
  });
});

it('brings the first format up to date, and keeps its jobs', () => {
  const directory = freshDirectory();
  const old = new Sqlite(join(directory, 'mronline.db'));
  old.exec(`${MIGRATIONS[0]}; PRAGMA user_version = 1;
    INSERT INTO jobs VALUES ('job_1_0001', 'n', 'u', 'q', 'SUCCEEDED', NULL, 1, '{"name":"n"}', '{}')`);
  old.close();
  const { core } = testCore(directory);
  expect(core.store.summary('job_1_0001')).toMatchObject({ name: 'n' });
  expect(core.knowledge.list({ limit: 1 })).toEqual([]);
});

it('refuses a newer format', () => {
  const directory = freshDirectory();
  openDatabase(directory).exec('PRAGMA user_version = 999').close();
  expect(() => openDatabase(directory)).toThrow(/mronline\.db has format 999, from a newer mronline/);
});
