import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { TaskReport } from '../../../shared/generated/mronline/v1/hook.js';
import { taskIdOf } from '../../../shared/mapreduce/ids.js';
import { stagesWithMapOption } from '../../engines/mapreduce/job.fixture.js';
import { serve } from '../../server/served-core.fixture.js';
import { detailOf, testCore } from '../core.fixture.js';
import { NODE, simulate, type SimulatedJob } from '../simulated-job.fixture.js';

const JOB = 'job_1800000000000_0001';
const MAP_MB = 'mapreduce.map.memory.mb';
const REDUCE_MB = 'mapreduce.reduce.memory.mb';
const SORT_MB = 'mapreduce.task.io.sort.mb';
const SPILL = 'mapreduce.map.sort.spill.percent';
const MERGE = 'mapreduce.reduce.shuffle.merge.percent';
const map = (index: number) => taskIdOf(JOB, 'map', index);
const reducer = (index: number) => taskIdOf(JOB, 'reduce', index);

async function started(spec: Parameters<typeof simulate>[0] = {}) {
  const job = simulate(spec);
  job.run(({ launched }) => launched.length > 0);
  job.step();
  return { job, ...(await serve(job.core)) };
}

function report(job: SimulatedJob, taskId: string, state: Parameters<typeof TaskReport.create>[0]) {
  const attemptId = `${taskId.replace('task', 'attempt')}_0`;
  job.core.jobs.taskReport(
    TaskReport.create({ ...state, attemptId, caller: { node: NODE }, interim: true, elapsedMs: 1e6 }),
  );
  return attemptId;
}

const settingsOf = (job: SimulatedJob, type: string, index: number) =>
  job.launched.find((task) => task.type === type && task.index === index)!.settings;

describe('listing', () => {
  it("follows a task's state", async () => {
    const { job, client } = await started({ description: { finalKeys: ['mapreduce.task.io.sort.factor'] } });
    const names = async (index: number) =>
      (await client.getConfigurableTaskParameters(JOB, map(index))).map(({ name }) => name);
    expect(await names(15)).toEqual(expect.arrayContaining([MAP_MB, SORT_MB, SPILL]));
    expect(await names(15)).not.toContain('mapreduce.task.io.sort.factor');
    expect(await names(0)).toEqual([]);
    report(job, map(0), { sortBuffer: { inputShare: 0.05 } });
    expect(await names(0)).toEqual([SPILL]);
    report(job, map(0), { sortBuffer: { inputShare: 1 } });
    expect(await names(0)).toEqual([]);
    job.run();
    expect(await client.getConfigurableJobParameters(JOB)).toEqual([]);
  });

  it('says who chose each value', async () => {
    const { job, client } = await started();
    const listed = async (name: string) =>
      (await client.getConfigurableJobParameters(JOB)).find((one) => one.name === name);
    expect(await listed(SORT_MB)).toMatchObject({ value: '100', source: 'job' });
    job.run(({ launched }) => launched.length > 6);
    expect(await listed(SORT_MB)).toMatchObject({ source: 'tuner' });
    await client.setJobParameters(JOB, { 'io.sort.mb': 64 });
    expect(await listed(SORT_MB)).toMatchObject({ value: '64', source: 'user' });
  });
});

describe('setting', () => {
  it('accepts huge pages, alone or beside other values, and says that they have no effect', async () => {
    const { job, client } = await started();
    const huge = { 'mronline.map.huge-pages': 'true' };
    expect(await client.setJobParameters(JOB, huge)).toBe(0);
    expect(await client.setTaskParameters(JOB, map(9), { ...huge, [SORT_MB]: 64 })).toBe(1);
    expect(job.run().decisions.map(({ message }) => message)).toContain(
      'A user set mronline.map.huge-pages, which no longer has any effect.',
    );
    expect(settingsOf(job, 'map', 9).sortMb).toBe(64);
  });

  it("gives one map and one reducer their sizes, and the job's other tasks its values", async () => {
    const { job, client } = await started();
    const begun = job.launched.length;
    expect(await client.setTaskParameters(JOB, map(9), { [MAP_MB]: 1500, [SORT_MB]: 300 })).toBe(1);
    await client.setTaskParameters(JOB, reducer(1), { [REDUCE_MB]: 1792 });
    expect(await client.setJobParameters(JOB, { [SORT_MB]: 64 })).toBe(16 - begun - 1);
    const { decisions } = job.run();
    // 1500 MB is granted as 12 steps of 128, and 0.8 of that is heap.
    expect(settingsOf(job, 'map', 9)).toMatchObject({ containerMb: 1536, heapMb: 1228, sortMb: 300 });
    expect(settingsOf(job, 'map', 15).sortMb).toBe(64);
    expect(settingsOf(job, 'reduce', 1).containerMb).toBe(1792);
    expect(settingsOf(job, 'reduce', 0).containerMb).not.toBe(1792);
    expect(decisions.filter(({ rule }) => rule.startsWith('user-values'))).toHaveLength(3);
  });

  it('reaches running tasks, and replaces single values, only for all tasks', async () => {
    const { job, client } = await started();
    const attemptId = report(job, map(0), { sortBuffer: { inputShare: 0.05 } });
    await client.setTaskParameters(JOB, map(9), { [SPILL]: 0.5 });
    await client.setJobParameters(JOB, { [SPILL]: 0.6 });
    expect(job.fileNamed(attemptId)).toBeUndefined();
    expect(await client.setAllTaskParameters(JOB, { [SPILL]: 0.7, [SORT_MB]: 64 })).toBe(16 - job.launched.length + 1);
    expect(job.fileNamed(attemptId)).toEqual({ [SPILL]: '0.7' });
    job.run();
    expect(settingsOf(job, 'map', 9).spillPercent).toBe(0.7);
  });

  it("adds no risk of the tuner's to a task's own values after three deaths", async () => {
    const { job, client } = await started({
      maps: 30,
      failsWith: ({ settings }) => (settings.collector > 0 ? 'Could not create the Java Virtual Machine' : undefined),
    });
    job.run(() => detailOf(job.core, JOB)!.forgivenAttempts >= 3);
    await client.setTaskParameters(JOB, map(29), { [SPILL]: 0.5 });
    job.run();
    expect(settingsOf(job, 'map', 29)).toMatchObject({ spillPercent: 0.5, collector: 0, containerMb: 1024 });
  });

  it('says so when a task started before its values could reach it', async () => {
    const job = simulate();
    job.run(({ launched }) => launched.length > 0);
    const { client } = await serve(job.core);
    await client.setTaskParameters(JOB, map(0), { [MAP_MB]: 1536 });
    expect(job.run().decisions.map(({ rule }) => rule)).toContain('user-values-missed');
  });

  it('refuses a change whole, with its reason', async () => {
    const stages = stagesWithMapOption('-XX:+UseG1GC');
    const { job, client } = await started({ nodeMb: 3072, description: { stages, finalKeys: [REDUCE_MB] } });
    report(job, map(0), { sortBuffer: { inputShare: 0.05 } });
    const refusals: [string | undefined, object, string, RegExp][] = [
      [undefined, { nonsense: 1 }, 'bad-input', /"nonsense" is not a parameter/],
      [undefined, { [SORT_MB]: 4000 }, 'bad-input', /from 1 to 2047/],
      [undefined, { [SORT_MB]: 50, 'io.sort.mb': 60 }, 'bad-input', /two different values/],
      [undefined, { [SORT_MB]: 900 }, 'bad-input', /does not fit in a heap of 820/],
      [undefined, { [MERGE]: 0.2 }, 'bad-input', /must be below/],
      [undefined, { [MERGE]: 0.250_01 }, 'bad-input', /must be below/],
      [undefined, { [REDUCE_MB]: 2048 }, 'bad-input', /reduce.memory.mb, which in this job is final/],
      [undefined, { 'mronline.reduce.heap.mb': 2000 }, 'bad-input', /reduce.memory.mb, which in this job is final/],
      [undefined, { 'mronline.map.collector': 'serial' }, 'bad-input', /JVM options/],
      [undefined, { [MAP_MB]: 5000 }, 'bad-input', /maximum of 4096/],
      [undefined, { [MAP_MB]: 4096 }, 'failed', /could not be granted/],
      [map(15), { [MERGE]: 0.9 }, 'bad-input', /not a parameter of a map/],
      [map(16), {}, 'not-found', /has no task/],
      [map(0), { [SORT_MB]: 50 }, 'failed', /fixed when a task starts/],
      [map(1), {}, 'failed', /live changes off/],
    ];
    for (const [taskId, bad, code, reason] of refusals) {
      const values = { [SPILL]: 0.5, ...bad };
      const call = taskId ? client.setTaskParameters(JOB, taskId, values) : client.setAllTaskParameters(JOB, values);
      await expect(call).rejects.toMatchObject({ code, message: expect.stringMatching(reason) });
    }
    expect(job.core.userValueStore.load(JOB).size).toBe(0);
    job.run();
    expect(job.launched.map(({ settings }) => settings.spillPercent)).not.toContain(0.5);
  });

  it("refuses a job's value that would break what one task was given", async () => {
    const { client } = await started();
    await client.setTaskParameters(JOB, map(9), { [SORT_MB]: 600 });
    await expect(client.setJobParameters(JOB, { [MAP_MB]: 512 })).rejects.toThrow(/\(600\) does not fit/);
  });

  it('refuses a live value with which another attempt of the task could not start', async () => {
    const { job, client } = await started({ outputMb: 10 });
    job.run(({ launched }) => launched.filter(({ type }) => type === 'reduce').length === 2);
    job.step();
    report(job, reducer(0), { shuffle: { bufferBytes: 1, fetchedBytes: 1, fetchedOutputs: 1 } });
    // The running reducer could take it, but the job's own limit on one fetch is 0.25.
    expect(settingsOf(job, 'reduce', 0).singleFetchPercent).toBeLessThan(0.2);
    await expect(client.setTaskParameters(JOB, reducer(0), { [MERGE]: 0.2 })).rejects.toThrow(/must be below/);
    await expect(client.setAllTaskParameters(JOB, { [MERGE]: 0.2 })).rejects.toThrow(/must be below/);
    expect(await client.setTaskParameters(JOB, reducer(0), { [MERGE]: 0.3 })).toBe(1);
  });

  it('takes and lists nothing while tuning is paused', async () => {
    const { job, client } = await started();
    job.core.control.pauseTuning('ops', 'an upgrade');
    await expect(client.setJobParameters(JOB, { [SORT_MB]: 64 })).rejects.toThrow(/paused by ops.*an upgrade/);
    expect(await client.getConfigurableJobParameters(JOB)).toEqual([]);
  });

  it('refuses what comes too late, and jobs that are watched or unknown', async () => {
    const { job, client } = await started();
    job.run(({ launched }) => launched.filter(({ type }) => type === 'map').length === 16);
    job.step();
    await expect(client.setJobParameters(JOB, { [SORT_MB]: 50 })).rejects.toThrow(/every map task has started/);
    await expect(client.setTaskParameters(JOB, map(0), { [SPILL]: 0.5 })).rejects.toThrow(/has ended/);
    job.run();
    await expect(client.setJobParameters(JOB, { [MERGE]: 0.9 })).rejects.toThrow(`too late: ${JOB} has ended`);
    await expect(client.getConfigurableJobParameters('job_1_0002')).rejects.toMatchObject({ code: 'not-found' });
    const watched = await started({ properties: { 'mronline.mode': 'observe' } });
    await expect(watched.client.setJobParameters(JOB, { [SORT_MB]: 50 })).rejects.toThrow(/only watched/);
  });

  it('refuses a job whose end only the store knows, and leaves that end', async () => {
    const { job, client } = await started();
    const { store } = job.core;
    const summary = { ...store.summary(JOB)!, state: 'KILLED' as const };
    store.save({ summary, settings: store.settings(JOB)!, attempts: [], configurations: [], decisions: [] });
    await expect(client.setJobParameters(JOB, { [SORT_MB]: 50 })).rejects.toThrow(`too late: ${JOB} has ended`);
    expect(store.summary(JOB)!.state).toBe('KILLED');
  });

  it('keeps values over a restart of the master', async () => {
    const { job, client } = await started();
    const attemptId = report(job, map(0), { sortBuffer: { inputShare: 0.05 } });
    await client.setTaskParameters(JOB, map(0), { [SPILL]: 0.5 });
    await client.setTaskParameters(JOB, reducer(1), { [REDUCE_MB]: 1792 });
    job.core = testCore(job.master.directory).core;
    const again = await serve(job.core);
    await expect(again.client.getConfigurableJobParameters(JOB)).rejects.toThrow(/try again/);
    job.step();
    // The file waits until an agent has told where the attempt runs.
    job.step();
    expect(job.fileNamed(attemptId)).toEqual({ [SPILL]: '0.5' });
    job.run();
    expect(settingsOf(job, 'reduce', 1).containerMb).toBe(1792);
  });
});

it('is a command', async () => {
  const { mronline } = await started();
  const set = await mronline('params', 'set', JOB, '--task', 'r1', `${REDUCE_MB}=1792`);
  expect(set).toMatchObject({ exitCode: 0, stdout: 'Set for 1 task.' });
  expect((await mronline('params', 'list', JOB, '--task', reducer(1))).stdout).toMatch(/memory\.mb +1792 +user/);
  const refusal = await mronline('params', 'set', JOB, '--all-tasks', `${SORT_MB}=big`);
  expect(refusal).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('must be a whole number') });
});

it('lets the example drive a job', async () => {
  const { job, script } = await started({ maps: 40, cpuMs: ({ settings }) => (settings.sortMb === 25 ? 4000 : 8000) });
  const example = script('examples/outside-tuner.ts', JOB);
  while (job.core.userValueStore.load(JOB).size < 3 && example.exitCode === null) await sleep(50);
  const done = ({ index, report }: SimulatedJob['launched'][number]) => index >= 20 && report.state === 'SUCCEEDED';
  job.run(({ launched }) => launched.filter(done).length === 3);
  expect(await example).toMatchObject({ stdout: expect.stringContaining('25 MB was quickest'), stderr: '' });
  job.run();
  expect(settingsOf(job, 'map', 39).sortMb).toBe(25);
});

it("a configuration with a user's values says so in its label", async () => {
  const { job, client } = await started({ maps: 40 });
  job.run(({ launched }) => launched.length > 12);
  await client.setJobParameters(JOB, { [SORT_MB]: 77 });
  const { configurations } = job.run();
  const labelsWhere = (isUsers: boolean) =>
    configurations.filter(({ changes }) => (changes[SORT_MB] === '77') === isUsers).map(({ label }) => label);
  expect(labelsWhere(true)).toContain('computed + user');
  expect(labelsWhere(true).filter((label) => !label.endsWith('user'))).toEqual([]);
  expect(labelsWhere(false)).toContain('computed');
});
