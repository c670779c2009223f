import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sum } from '../../shared/statistics.js';
import { gbSeconds } from '../../shared/units.js';
import type { AttemptView, JobDetail } from '../domain/views.js';
import { detailOf, restarted, testCore } from '../loop/core.fixture.js';
import { SimulatedJob } from '../loop/simulated-job.fixture.js';
import { ResourceManager } from '../monitor/resource-manager.js';
import { attempts, JOB_ID, jobOf } from '../offline/history/history.fixture.js';
import { importedJob } from '../offline/history/imported-job.js';

type Spec = ConstructorParameters<typeof SimulatedJob>[1];

/** The fields of Hadoop's AppInfo that tell how an application stands, or the status of a refusal. */
type Reply = { state: string; finalStatus: string; finishedTime: number } | 404 | 403;
const alive = (state: string): Reply => ({ state, finalStatus: 'UNDEFINED', finishedTime: 0 });
const ended = (state: string, finishedTime: number, finalStatus = state): Reply => ({
  state,
  finalStatus,
  finishedTime,
});

/** A job under way, whose master has a ResourceManager to ask. */
async function underWay(spec: Spec = {}) {
  const yarn = { reply: alive('RUNNING'), asked: [] as string[], firstAttempt: '' };
  const server = createServer(({ url }, response) => {
    yarn.asked.push(url!);
    if (url!.endsWith('/appattempts/appattempt_1700000000000_0001_000001')) {
      response.writeHead(yarn.firstAttempt ? 200 : 403).end(JSON.stringify({ diagnosticsInfo: yarn.firstAttempt }));
      return;
    }
    if (typeof yarn.reply === 'number') response.writeHead(yarn.reply).end('{"RemoteException":{}}');
    else response.end(JSON.stringify({ app: { user: 'etl', ...yarn.reply } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const resourceManager = new ResourceManager([`http://127.0.0.1:${(server.address() as AddressInfo).port}`]);
  onTestFinished(() => {
    resourceManager.close();
    server.close();
  });
  const { core, clock } = testCore();
  const nextCore = () => restarted(core, { fateOf: (jobId) => resourceManager.fate(jobId) });
  const job = new SimulatedJob(nextCore(), { id: JOB_ID, ...spec }, clock);
  job.run(({ launched }) => launched.length > 8);
  for (let step = 0; step < 6; step++) job.step();
  const detail = () => detailOf(job.core, JOB_ID)!;
  const before = detail();
  const runningIds = idsIn(before, 'running');
  expect(runningIds).not.toEqual([]);
  /** The master's chores, at every `stepSeconds` of the job's silence. */
  const pass = async (seconds: number, stepSeconds = 1) => {
    for (let passed = 0; passed < seconds; passed += stepSeconds) {
      clock.nowMs += 1000 * stepSeconds;
      job.core.jobs.sweep(clock.nowMs);
      await job.core.jobs.askYarn();
    }
  };
  return { yarn, job, clock, before, runningIds, detail, pass, restart: () => (job.core = nextCore()) };
}

const idsIn = (job: JobDetail, state: AttemptView['state']) =>
  job.attempts.flatMap((attempt) => (attempt.state === state ? [attempt.id] : [])).sort();
const costOf = (job: JobDetail) =>
  sum(job.attempts.map((one) => gbSeconds(one.meanContainerMb ?? one.containerMb, one.durationMs)));

test.each(['KILLED', 'FAILED'])("a job that YARN has %s ends within seconds, at YARN's time", async (state) => {
  const { yarn, job, clock, before, runningIds, detail, pass } = await underWay();
  const [lastHeardMs, endMs] = [clock.nowMs, clock.nowMs + 700];
  yarn.reply = ended(state, endMs);
  await pass(3);
  const after = detail();
  expect(after).toMatchObject({ state, durationMs: endMs - before.startMs, lastHeardMs });
  expect([idsIn(after, 'killed'), idsIn(after, 'running')]).toEqual([runningIds, []]);
  expect(after.completedMaps).toBe(idsIn(after, 'succeeded').length);
  expect(after.taskGbSeconds).toBeCloseTo(costOf(before), 1);
  expect(() => job.step()).toThrow(/has ended/);
  await pass(200, 10);
  const path = '/ws/v1/cluster/apps/application_1700000000000_0001';
  const ofFailed = state === 'FAILED' ? [`${path}/appattempts/appattempt_1700000000000_0001_000001`] : [];
  expect([detail(), yarn.asked]).toEqual([after, [path, ...ofFailed]]);
});

test.each([
  ['FINISHED', 'SUCCEEDED', 'SUCCEEDED'],
  ['FINISHED', 'FAILED', 'FAILED'],
  ['FINISHED', 'KILLED', 'KILLED'],
  ['FINISHED', 'UNDEFINED', 'UNKNOWN'],
  ['KILLED', 'KILLED', 'KILLED'],
])('a job that became %s and %s while the master was down is %s, with its attempts', async (state, status, shown) => {
  const { yarn, clock, before, runningIds, detail, pass, restart } = await underWay();
  const endMs = clock.nowMs + 60_000;
  yarn.reply = ended(state, endMs, status);
  clock.nowMs += 600_000;
  restart();
  // One and a half of the second that a hook may take between reports, and 1.5 s of slack.
  await pass(3);
  const after = detail();
  expect(after).toMatchObject({ state: shown, durationMs: endMs - before.startMs });
  expect([idsIn(after, 'unknown'), after.attempts.length]).toEqual([runningIds, before.attempts.length]);
  expect(after.taskGbSeconds).toBeCloseTo(costOf(after), 1);
});

test('attempts whose node was lost long before the job failed are not said to have been killed', async () => {
  const { yarn, clock, before, runningIds, detail, pass } = await underWay();
  await pass(600, 20);
  expect(detail().state).toBe('RUNNING');
  yarn.reply = ended('FAILED', clock.nowMs);
  await pass(3);
  expect([detail().state, idsIn(detail(), 'unknown')]).toEqual(['FAILED', runningIds]);
  expect(costOf(detail())).toBeCloseTo(costOf(before), 1);
});

describe('a job that fails with its ApplicationMaster', () => {
  const KILL = `AM Container for appattempt_1700000000000_0001_000001 exited with  exitCode: -104
Container [pid=10,containerID=container_1700000000000_0001_01_000001] is running 4096B beyond the 'PHYSICAL' memory limit. Current usage: 512.0 MB of 512 MB physical memory used; 3.0 GB of 1.0 GB virtual memory used. Killing container.`;
  const SHRUNK = { description: { applicationMasterMb: 2048, applicationMaster: { attempt: 1 } } };

  async function failed(spec: Spec, firstAttempt: string, restarts = false) {
    const { yarn, job, clock, detail, pass, restart } = await underWay(spec);
    // Its second ApplicationMaster finds a commit begun, and signs off.
    Object.assign(yarn, { reply: ended('FINISHED', clock.nowMs, 'FAILED'), firstAttempt });
    if (restarts) restart();
    await pass(3);
    await job.core.history.add(importedJob(jobOf([], {}, { state: 'FAILED' })), clock.nowMs);
    const record = detail();
    const next = new SimulatedJob(job.core, { ...spec, id: 'job_1700000000000_0002' }, clock).run();
    return { record, next, knowsOfCheck: job.core.memoryKills.isChecked('physical', clock.nowMs) };
  }

  test.each([false, true])(
    'is blamed on tuning if YARN killed a shrunk one (master restarted: %s)',
    async (restarts) => {
      const { record, next, knowsOfCheck } = await failed(SHRUNK, KILL, restarts);
      expect(record.harm).toMatch(/^Tuning may have failed this job: .* shrunk from 2048 MB to 512 MB\.$/);
      expect([record.applicationMasterSavedGbSeconds, knowsOfCheck]).toEqual([undefined, true]);
      expect(next.leftAloneBecause).toContain(JOB_ID);
    },
  );

  test.each<[string, Spec, string]>([
    ['had its own size', { ...SHRUNK, properties: { 'mronline.resize-master': 'false' } }, KILL],
    ['died of something else', SHRUNK, 'Container released on a *lost* node'],
    ['is hidden by access lists', SHRUNK, ''],
  ])('is not blamed on tuning if that %s', async (_, spec, firstAttempt) => {
    const { record, next, knowsOfCheck } = await failed(spec, firstAttempt);
    expect([record.state, record.harm, next.leftAloneBecause, knowsOfCheck]).toEqual([
      'FAILED',
      undefined,
      undefined,
      false,
    ]);
  });
});

test('an end whose time the access lists hide keeps the time last heard', async () => {
  const { yarn, before, detail, pass } = await underWay();
  yarn.reply = ended('KILLED', 0);
  await pass(3);
  expect(detail()).toMatchObject({ state: 'KILLED', durationMs: detail().lastHeardMs! - before.startMs });
});

test('a job that waits for its next ApplicationMaster is not ended, however long that takes', async () => {
  const { yarn, job, runningIds, detail, pass } = await underWay();
  yarn.reply = alive('ACCEPTED');
  await pass(400, 20);
  expect(detail().state).toBe('RUNNING');
  const after = job.withNewApplicationMaster().run();
  expect(after).toMatchObject({ state: 'SUCCEEDED', completedMaps: 16 });
  expect([after.lastHeardMs, idsIn(after, 'unknown')]).toEqual([undefined, runningIds]);
});

test('attempts outlive the death of both their ApplicationMaster and the master, and their cost counts', async () => {
  const { job, clock, runningIds, restart } = await underWay();
  clock.nowMs += 30_000;
  restart();
  const after = job.withNewApplicationMaster().run();
  expect([idsIn(after, 'unknown'), idsIn(after, 'running')]).toEqual([runningIds, []]);
  expect(after.attempts.filter(({ durationMs }) => durationMs === 0)).toEqual([]);
  expect(after.taskGbSeconds).toBeCloseTo(costOf(after), 0);
});

test('a job that YARN does not know may still speak, and is then given up and asked about no more', async () => {
  const { yarn, runningIds, detail, pass } = await underWay();
  yarn.reply = 404;
  await pass(100, 20);
  expect(detail().state).toBe('RUNNING');
  await pass(40, 20);
  expect([detail().state, idsIn(detail(), 'unknown')]).toEqual(['UNKNOWN', runningIds]);
  yarn.asked = [];
  await pass(100, 20);
  expect(yarn.asked).toEqual([]);
});

test.each([false, true])('an unknown end is put right once YARN answers (master restarted: %s)', async (restarts) => {
  const { yarn, clock, detail, pass, restart } = await underWay();
  yarn.reply = 403;
  await expect(pass(121, 121)).rejects.toThrow(/403/);
  expect(detail().state).toBe('UNKNOWN');
  if (restarts) restart();
  yarn.reply = alive('RUNNING');
  await pass(3);
  expect(detail().state).toBe('RUNNING');
  yarn.reply = ended('KILLED', clock.nowMs);
  await pass(3);
  expect(detail().state).toBe('KILLED');
});

test('an end that comes while the store cannot be written is saved once it can', async () => {
  const { yarn, job, clock, runningIds, detail, pass } = await underWay();
  yarn.reply = ended('KILLED', clock.nowMs);
  job.core.database.pragma('query_only = ON');
  await pass(6);
  job.core.database.pragma('query_only = OFF');
  await pass(3);
  expect([detail().state, idsIn(detail(), 'killed')]).toEqual(['KILLED', runningIds]);
});

test('healthy jobs cost the ResourceManager nothing, and silent ones a few questions a second, in turn', async () => {
  const { yarn, job, clock, pass } = await underWay();
  const others = Array.from({ length: 19 }, (_, index) => `job_1700000000000_${1000 + index}`);
  const jobs = [job, ...others.map((id) => new SimulatedJob(job.core, { id }, { nowMs: clock.nowMs }))];
  for (let beat = 0; beat < 6; beat++) {
    for (const one of jobs) one.step();
    await pass(1);
  }
  expect(yarn.asked).toEqual([]);
  await pass(10, 10);
  expect(yarn.asked).toHaveLength(8);
  await pass(2);
  expect(new Set(yarn.asked).size).toBe(20);
});

test('history completes a job whose end came from YARN, and its attempts keep the sizes that they had', async () => {
  const { yarn, job, clock, before, detail, pass } = await underWay({ reduces: 0 });
  yarn.reply = ended('FINISHED', clock.nowMs + 1000, 'SUCCEEDED');
  await pass(3);
  const told = attempts('map', 16).map((map) => ({ ...map, id: map.id.replace(/_1$/, '_0') }));
  await job.core.history.add(importedJob(jobOf(told)), clock.nowMs);
  const after = detail();
  expect([after.completedMaps, idsIn(after, 'succeeded').length, after.lastHeardMs]).toEqual([16, 16, undefined]);
  const sizesOf = (one: JobDetail) => one.attempts.map(({ id, containerMb }) => `${id} ${containerMb}`);
  expect(sizesOf(after)).toEqual(expect.arrayContaining(sizesOf(before)));
});

test('attempts that a last report leaves running are kept, as killed', async () => {
  const { job, runningIds, detail } = await underWay();
  job.finalState = 'KILLED';
  job.step();
  expect([idsIn(detail(), 'killed'), idsIn(detail(), 'running')]).toEqual([runningIds, []]);
});
