import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { violations } from '../../../shared/constraints.js';
import { KINDS } from '../../../shared/parameters.js';
import { simulate } from '../../loop/simulated-job.fixture.js';

const of = (job: ReturnType<typeof simulate>, type: string) =>
  job.launched.filter((task) => task.type === type).map((task) => task.settings);
const messages = (detail: { decisions: { rule: string; message: string }[] }, rule: string) =>
  detail.decisions.filter((decision) => decision.rule === rule).map(({ message }) => message);

describe('maps', () => {
  test("the first wave has the job's own settings, and the second a buffer for one spill in a smaller container", () => {
    const job = simulate();
    job.run();
    const maps = of(job, 'map');
    expect(maps.slice(0, 2)).toMatchObject(Array(2).fill({ sortMb: 100, collector: 0 }));
    // 150 MB x 1.03 / 0.99 = 156.1, up to a multiple of 4. (160 + 1.5 x 30 + 48 young + 130 outside) / 0.92 = 416.
    for (const settings of maps.slice(2))
      expect(settings).toMatchObject({ sortMb: 160, spillPercent: 0.99, containerMb: 512, heapMb: 820 });
  });

  test("the reason for a container's size accounts for all of it, where the program needs much heap", () => {
    const job = simulate({ outputMb: 1, programHeapMb: () => 400, ownMb: 2048 });
    const [reason] = messages(job.run(), 'container-size');
    const figures = /need (\d+) MB of heap.* (\d+) MB outside the heap\. Up to (\d+) MB are added/.exec(reason);
    const { sortMb, containerMb } = of(job, 'map')[2];
    const namedMb = figures.slice(1).reduce((totalMb, mb) => totalMb + Number(mb), sortMb);
    expect(128 * Math.ceil(namedMb / 0.92 / 128)).toBe(containerMb);
  });

  test('output that cannot fit keeps the default threshold, and is merged in one pass', () => {
    const job = simulate({ outputMb: 2000 });
    job.run();
    // 2060 MB in spills of 80 MB is 26 files; the paper's step takes the factor from 10 to 30.
    expect(of(job, 'map').at(-1)).toMatchObject({ sortMb: 100, spillPercent: 0.8, sortFactor: 30 });
  });

  test('with a strong combiner, a smaller buffer in the same container is kept only if it measures better', () => {
    const helps = simulate({ maps: 40, combinedShare: 0.05, cpuMs: ({ settings }) => 8000 + 100 * settings.sortMb });
    helps.run();
    expect(of(helps, 'map').at(-1)!.sortMb).toBe(25);

    const hurts = simulate({
      maps: 40,
      combinedShare: 0.05,
      cpuMs: ({ settings }) => (settings.sortMb < 100 ? 16_000 : 10_000),
    });
    const detail = hurts.run();
    expect(of(hurts, 'map').filter(({ sortMb }) => sortMb < 100)).toHaveLength(2);
    expect(messages(detail, 'smaller-sort-buffer').at(-1)).toMatch(/^Trial smaller-sort-buffer-1 is dropped/);
  });

  test.each([
    [9, 'dropped: .* too small a gain to trust'],
    [20, 'kept'],
  ])('a trial that gains %d%% in the same container is %s', (percent, outcome) => {
    const cpuMs = ({ settings }) => 20_000 * (settings.sortMb < 100 ? 1 - percent / 100 : 1);
    const noisy = (task) => cpuMs(task) * (task.index % 2 ? 1.05 : 0.95);
    const detail = simulate({ maps: 40, combinedShare: 0.05, cpuMs: noisy }).run();
    expect(messages(detail, 'smaller-sort-buffer').at(-1)).toMatch(new RegExp(`is ${outcome}`));
  });

  test("settings that prove slower than the job's own are given up", () => {
    const job = simulate({ maps: 40, cpuMs: ({ settings }) => (settings.collector > 0 ? 20_000 : 10_000) });
    job.run();
    expect(of(job, 'map').at(-1)).toMatchObject({ collector: 0, sortMb: 100 });
  });

  test("the job's own settings do not win on the first wave's figures alone", () => {
    // Every task after the first wave is slower, whatever its settings.
    const job = simulate({ maps: 40, outputMb: 90, cpuMs: ({ index }) => (index < 2 ? 10_000 : 20_000) });
    job.run();
    expect(of(job, 'map').at(-1)!.collector).toBeGreaterThan(0);
  });

  test('a trial is not credited with the time that a class archive saves it', () => {
    const usesClassArchive = ({ index }) => index >= 4;
    const cpuMs = (task) => (usesClassArchive(task) ? 10_000 : 20_000) * (task.settings.sortMb < 100 ? 1.4 : 1);
    const job = simulate({ maps: 40, combinedShare: 0.05, usesClassArchive, cpuMs });
    expect(messages(job.run(), 'smaller-sort-buffer').at(-1)).toMatch(/^Trial smaller-sort-buffer-1 is dropped/);
    expect(of(job, 'map').at(-1)!.sortMb).toBe(100);
  });

  test('a trial is judged where only the odd task has a class archive', () => {
    const cpuMs = ({ settings }) => 8000 + 30 * settings.sortMb;
    const job = simulate({ maps: 40, combinedShare: 0.05, usesClassArchive: ({ index }) => index === 3, cpuMs });
    expect(messages(job.run(), 'smaller-sort-buffer')).toContainEqual(
      expect.stringMatching(/^Trial smaller-sort-buffer-1 is kept/),
    );
  });

  test.each([
    ["the first wave's collector", 210, 384],
    ["a first-wave task's own code", 500, 768],
  ])('memory outside the heap that is due to %s', (_, firstMb, containerMb) => {
    const job = simulate({ outputMb: 100, outsideHeapMb: ({ settings }) => (settings.collector ? 120 : firstMb) });
    job.run();
    expect(of(job, 'map').at(-1)!.containerMb).toBe(containerMb);
  });

  test("the Fair Scheduler's minimum of 0 lets containers shrink to its step", () => {
    const properties = {
      'yarn.resourcemanager.scheduler.class': 'FairScheduler',
      'yarn.scheduler.minimum-allocation-mb': '0',
      'yarn.scheduler.increment-allocation-mb': '128',
    };
    const job = simulate({ properties });
    job.run();
    expect(of(job, 'map').at(-1)!.containerMb).toBe(512);
  });

  test('a pinned heap gets no buffer that would crowd out the program', () => {
    const job = simulate({
      outputMb: 480,
      programHeapMb: () => 300,
      properties: { 'mronline.pin': 'mronline.map.heap.mb' },
    });
    job.run();
    expect(of(job, 'map').map(({ sortMb }) => sortMb)).toEqual(Array(16).fill(100));
  });

  test('vcores rise where they are scheduled and a task is held back by them, and nowhere else', () => {
    const spec = { maps: 40, cores: 32, demand: 2 };
    const scheduled = simulate({ ...spec, description: { schedulesVcores: true } });
    expect(messages(scheduled.run(), 'vcores')[0]).toMatch(/^Trial vcores-1 is to give 2 maps 2 vcores each/);

    const detail = simulate(spec).run();
    expect(messages(detail, 'vcores')).toEqual([]);
  });
});

describe('reducers', () => {
  test('are sized before the first starts, and keep an input that fits in memory', () => {
    const job = simulate({ outputMb: 20 });
    job.run();
    for (const { heapMb, shuffleBufferPercent, ...rest } of of(job, 'reduce')) {
      expect(rest).toMatchObject({ retainedInputPercent: 1, mergePercent: 0.99, inMemoryMergeCount: 0 });
      // Each gets 16 x 20 / 2 MB.
      expect(heapMb * shuffleBufferPercent * 0.99).toBeGreaterThan(160);
    }
  });

  test('get a small container where every map output goes straight to disk', () => {
    const sizeFor = (maps, outputMb) => {
      const job = simulate({
        maps,
        outputMb,
        cpuMs: () => 2000,
        properties: { 'yarn.scheduler.minimum-allocation-mb': '32' },
      });
      job.run();
      return of(job, 'reduce')[0]!;
    };
    const [direct, buffered] = [sizeFor(16, 150), sizeFor(100, 24)];
    expect([direct.retainedInputPercent, buffered.retainedInputPercent]).toEqual([0, 0]);
    expect(direct.containerMb).toBeLessThan(buffered.containerMb);
  });

  test('wait until the last map has started', () => {
    const job = simulate({ nodeMb: 8192, cores: 4 });
    job.run();
    expect(job.launched.map(({ type }) => type).indexOf('reduce')).toBe(16);
  });

  test("wait for the last maps' end while those have every core", () => {
    const job = simulate({ maps: 8, cpuMs: () => 30_000 });
    job.run();
    const lastMap = job.launched[7]!.report;
    const leadMs = lastMap.finishMs - job.launched[8]!.report.startMs;
    expect(leadMs).toBeGreaterThan(0);
    expect(leadMs).toBeLessThan(12_000);
  });

  test('one with a large partition gets a larger container than its siblings, and starts first', () => {
    const job = simulate({ outputMb: 20, reduces: 4, partitionShares: [0.1, 0.1, 0.7, 0.1] });
    job.run();
    const [first, ...siblings] = job.launched.filter(({ type }) => type === 'reduce');
    expect(first!.index).toBe(2);
    for (const sibling of siblings) expect(sibling.settings.containerMb).toBeLessThan(first!.settings.containerMb);
  });
});

describe('tasks at once', () => {
  const mostAtOnce = (job: ReturnType<typeof simulate>, afterLaunches: number) => {
    let most = 0;
    job.run(({ running, launched }) => {
      if (launched.length > afterLaunches) most = Math.max(most, running.filter(({ type }) => type === 'map').length);
      return false;
    });
    return most;
  };

  test('fall to the cores when the job saturates them', () => {
    const detail = simulate().run();
    expect(messages(detail, 'tasks-at-once')).toEqual([expect.stringMatching(/^The aim is at most 2 maps at once/)]);
    expect(detail.taskGbSeconds).toBeLessThan(
      0.55 * simulate({ properties: { 'mronline.mode': 'observe' } }).run().taskGbSeconds,
    );
  });

  test('fall only after the first wave has shown it, for a job that may be waiting on something else', () => {
    const job = simulate({ description: { staysInCluster: false } });
    const detail = job.run();
    expect(of(job, 'map').filter(({ collector }) => collector === 0)).toHaveLength(4);
    expect(messages(detail, 'tasks-at-once')).toEqual([
      expect.stringMatching(/^The aim is at most 2 maps at once: 4 were sharing/),
    ]);
  });

  test('leave no room for a speculative attempt until a core is free', () => {
    const job = simulate({ maps: 3, reduces: 0, cpuMs: ({ index }) => (index === 2 ? 60_000 : 10_000) });
    job.run(({ running }) => running.length === 3 && running[0]!.doneMs > 5000);
    expect(job.policy.holdsSpeculation).toBe(true);
    job.run(({ running }) => running.length === 1);
    expect(job.policy.holdsSpeculation).toBe(false);
  });

  test('stay as untuned for tasks that mostly wait, though smaller containers would let more in', () => {
    expect(mostAtOnce(simulate({ maps: 24, demand: 0.1, cpuMs: () => 1500 }), 4)).toBe(4);
  });

  test('rise where cores and memory are spare, but not for a job that reaches outside the cluster', () => {
    const spec = { maps: 60, cores: 16, cpuMs: () => 20_000 };
    expect(mostAtOnce(simulate(spec), 4)).toBeGreaterThan(4);
    expect(mostAtOnce(simulate({ ...spec, description: { staysInCluster: false } }), 4)).toBe(4);
  });
});

test('whatever the job and the scheduler, it ends, and nothing launched breaks a constraint or dies', () => {
  const jobs = fc.record({
    maps: fc.integer({ min: 1, max: 10 }),
    reduces: fc.integer({ min: 0, max: 5 }),
    outputMb: fc.integer({ min: 16, max: 3000 }),
    combinedShare: fc.constantFrom(1, 0.7, 0.02),
    heapMb: fc.integer({ min: 5, max: 550 }),
    stepMb: fc.constantFrom(64, 128, 512, 1024),
    goal: fc.constantFrom('time', 'memory', 'balanced'),
    pin: fc.constantFrom(
      '',
      'mapreduce.map.memory.mb',
      'mronline.reduce.heap.mb',
      'mapreduce.task.io.sort.mb',
      'mapreduce.reduce.shuffle.merge.percent',
    ),
  });
  const holds = fc.property(jobs, ({ heapMb, stepMb, goal, pin, ...spec }) => {
    const properties = {
      'yarn.scheduler.minimum-allocation-mb': `${stepMb}`,
      'mronline.goal': goal,
      'mronline.pin': pin,
    };
    const job = simulate({ ...spec, properties, cpuMs: () => 2000, programHeapMb: () => heapMb });
    const detail = job.run();
    expect([detail.state, detail.forgivenAttempts, messages(detail, 'fault')]).toEqual(['SUCCEEDED', 0, []]);
    for (const { type, settings } of job.launched) {
      const limits = { minimumMb: stepMb, stepMb, maximumMb: 4096, maximumVcores: 4 };
      const broken = violations(KINDS[type], { ...settings, containerMb: 1024 }, limits);
      expect(broken.filter(({ severity }) => severity === 'error')).toEqual([]);
      expect([settings.heapMb, settings.containerMb <= 1024]).toEqual([820, true]);
      expect(settings.containerMb % stepMb).toBe(0);
    }
  });
  fc.assert(holds, { seed: 3, numRuns: 120 });
});
