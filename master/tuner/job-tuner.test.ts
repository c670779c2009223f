import { describe, expect, test } from 'vitest';
import { COMPILERS } from '../../shared/catalogue.js';
import { type SimulatedTask, simulate } from '../jobs/simulated-job.fixture.js';
import { isNearlyFull } from './rescue.js';
import type { Attempt } from './situation.js';

const ENFORCED = {
  'yarn.nodemanager.resource.memory.enforced': 'false',
  'yarn.nodemanager.vmem-check-enabled': 'false',
};
const attemptsOf = (job: ReturnType<typeof simulate>, index: number) =>
  job.launched.filter((task) => task.type === 'map' && task.index === index);
const rules = (detail: { decisions: { rule: string }[] }) => detail.decisions.map(({ rule }) => rule);

describe('a death under our settings', () => {
  const hungry =
    (indexes: number[]) =>
    ({ type, index }: SimulatedTask) =>
      type === 'map' && indexes.includes(index) ? 500 : 30;

  test("is retried with the job's own settings and size", () => {
    const job = simulate({ programHeapMb: hungry([6]) });
    expect(job.run()).toMatchObject({ state: 'SUCCEEDED', forgivenAttempts: 1 });
    expect(attemptsOf(job, 6).map(({ settings }) => settings.containerMb)).toEqual([512, 1024]);
  });

  test('the third ends every change that could kill', () => {
    const job = simulate({ maps: 30, programHeapMb: ({ settings }) => (settings.heapMb < 820 ? 900 : 30) });
    const detail = job.run();
    expect(rules(detail)).toContain('trials-ended');
    expect(detail.forgivenAttempts).toBeLessThanOrEqual(4);
    expect(job.launched.at(-1)!.settings).toMatchObject({ containerMb: 1024, heapMb: 820 });
  });
});

test.each([
  ['maxattempts=1', { properties: { 'mapreduce.map.maxattempts': '1' } }],
  ['no file committer', { description: { evidence: undefined } }],
  ['DistCp', { properties: { 'mapreduce.job.map.class': 'org.apache.hadoop.tools.mapred.CopyMapper' } }],
])('a job with %s gets no change that could kill a task', (_, spec) => {
  const job = simulate({ ...spec, outputMb: 90 });
  expect(rules(job.run())).toContain('runs-once');
  for (const { settings, forgivable } of job.launched) {
    expect({ ...settings, forgivable }).toMatchObject({
      containerMb: 1024,
      heapMb: 820,
      sortMb: 100,
      collector: 0,
      forgivable: false,
    });
  }
  // 90 MB fits the job's own buffer only above its threshold of 0.8, and that change is harmless.
  expect(attemptsOf(job, 15)[0]!.settings.spillPercent).toBe(0.99);
});

test('a job without a committer gets no higher threshold than its own buffer can use', () => {
  const job = simulate({ description: { evidence: undefined }, outputMb: 150 });
  job.run();
  expect(attemptsOf(job, 15)[0]!.settings).toMatchObject({ sortMb: 100, spillPercent: 0.8 });
});

test('a job declared repeatable is tuned in full', () => {
  const job = simulate({ properties: { 'mapreduce.map.maxattempts': '1', 'mronline.repeatable': 'true' } });
  job.run();
  expect(attemptsOf(job, 15)[0]!.settings.containerMb).toBe(512);
});

test('final and pinned keys are never varied, and the rest is sized around them', () => {
  const job = simulate({
    properties: { 'mronline.pin': 'mronline.map.collector' },
    description: { finalKeys: ['mapreduce.task.io.sort.mb'] },
  });
  job.run();
  expect(attemptsOf(job, 15)[0]!.settings).toMatchObject({ sortMb: 100, collector: 0, containerMb: 384 });
});

test("no collector flag is added beside the user's own", () => {
  const tasks = { count: 16, containerMb: 1024, vcores: 1, jvmOptions: ['-Xmx820m', '-XX:+UseZGC'] };
  const job = simulate({ description: { maps: tasks } });
  job.run(({ launched }) => launched.length > 4);
  expect(job.response.maps!.slots[0]!.configuration!.jvmFlags.join(' ')).toMatch(
    /^-Xmx\d+m -Xms\d+m -XX:\+UseTransparentHugePages -XX:\+Exit/,
  );
});

test('the compiler inlines less only in tasks known to be short, and never beside compiler flags of the job', () => {
  const compilers = (spec) => {
    const job = simulate(spec);
    job.run();
    return job.launched.slice(-3, -1).map(({ settings }) => COMPILERS[settings.compiler]);
  };
  const maps = { count: 16, containerMb: 1024, vcores: 1, jvmOptions: ['-Xmx820m', '-XX:-TieredCompilation'] };
  expect(compilers({ maps: 8 })).toEqual(['lean', 'late']);
  expect(compilers({ maps: 8, cpuMs: () => 60_000 })).toEqual(['late', 'late']);
  expect(compilers({ maps: 16, description: { maps } })).toEqual(['default', 'late']);
});

test.each([
  ['of several waves', {}, true],
  ['of few tasks for each core', { cores: 8 }, false],
  ['whose tasks must not run twice', { description: { evidence: undefined } }, false],
  ['in a test run', { properties: { 'mronline.mode': 'aggressive' } }, false],
  ['that opts out', { properties: { 'mronline.class-archive': 'false' } }, false],
])('whether classes are archived for a job %s', (_, spec, archives) => {
  const job = simulate(spec);
  job.run(({ launched }) => launched.length > 0);
  expect(job.response.archivesClasses).toBe(archives);
});

test('where virtual memory is checked, a container stays large enough for it', () => {
  const job = simulate({
    properties: { 'yarn.nodemanager.resource.memory.enforced': 'false', 'yarn.nodemanager.vmem-pmem-ratio': '3' },
  });
  job.run();
  const { containerMb, heapMb } = attemptsOf(job, 15)[0]!.settings;
  expect(containerMb).toBeLessThan(1024);
  expect(containerMb * 3).toBeGreaterThan(heapMb + 2000);
});

test('observe mode advises and changes nothing', () => {
  const job = simulate({ properties: { 'mronline.mode': 'observe' } });
  const detail = job.run();
  expect(job.launched.map(({ report }) => report.configurationId)).toEqual(Array(18).fill(''));
  expect(job.master.broadcasts.filter(({ event }) => event?.$case === 'file')).toEqual([]);
  expect(detail.settings.best.map).toMatchObject({ 'mapreduce.task.io.sort.mb': '160' });
});

describe('rescue', () => {
  const leaks = ({ type, index }: SimulatedTask, ageMs: number) =>
    130 + (type === 'map' && index === 8 ? Math.min(ageMs / 40, 500) : 0);
  const long = { cpuMs: () => 30_000, outsideHeapMb: leaks };

  test("a task that fails with the job's own heap is retried with more", () => {
    const job = simulate({ programHeapMb: ({ type, index }) => (type === 'map' && index === 0 ? 1100 : 30) });
    expect(job.run().state).toBe('SUCCEEDED');
    expect(attemptsOf(job, 0).map(({ settings }) => settings.heapMb)).toEqual([820, 1640]);
  });

  test("it stops at the operator's limit", () => {
    const job = simulate({ maps: 1, programHeapMb: () => 9000 });
    job.core.rescueLimits.containerMb = 2500;
    expect(job.run().state).toBe('FAILED');
    expect(Math.max(...job.launched.map(({ settings }) => settings.containerMb))).toBe(2432);
  });

  test('a container is grown before its process tree reaches the limit', () => {
    const job = simulate({ ...long, properties: ENFORCED });
    job.run(({ running, clock }) => {
      for (const task of running)
        expect(190 + leaks(task, clock.nowMs - task.report.startMs)).toBeLessThan(task.settings.containerMb);
      return false;
    });
    expect(attemptsOf(job, 8).map(({ settings }) => settings.containerMb > 820)).toEqual([true]);
  });

  test('but not one of our size whose heap is only filling', () => {
    const task = (heapMb) => ({
      ...{ durationMs: 9000, recentRssMb: [270, 290, 310, 330], choice: { forgivable: true } },
      settings: { containerMb: 384, heapMb },
    });
    expect([240, 120, 300].map((heapMb) => isNearlyFull(task(heapMb) as Attempt))).toEqual([false, true, true]);
  });

  test('where it can be neither grown nor killed by YARN, a trial that overruns is given up', () => {
    const fair = {
      'yarn.resourcemanager.scheduler.class': 'FairScheduler',
      'yarn.scheduler.increment-allocation-mb': '128',
    };
    const job = simulate({ ...long, properties: fair });
    expect(job.run()).toMatchObject({ state: 'SUCCEEDED', forgivenAttempts: 1 });
    expect(attemptsOf(job, 8).map(({ settings }) => settings.containerMb)).toEqual([512, 1024]);
  });
});
