import { describe, expect, test } from 'vitest';
import { recurringJobs } from '../loop/knowledge/recurring.fixture.js';
import { simulate } from '../loop/simulated-job.fixture.js';
import { usualMost } from './usual.js';

const ENFORCED = {
  'yarn.nodemanager.resource.memory.enforced': 'false',
  'yarn.nodemanager.vmem-check-enabled': 'false',
};
const FAIR = {
  'yarn.resourcemanager.scheduler.class': 'FairScheduler',
  'yarn.scheduler.increment-allocation-mb': '128',
};
const step = (stepMb: number) => ({ 'yarn.scheduler.minimum-allocation-mb': `${stepMb}` });
/** As a real map of Hadoop's examples. */
const PLAIN = { programHeapMb: () => 14, outsideHeapMb: () => 104 };
const heavy =
  (isHeavy: (index: number) => boolean) =>
  ({ type, index }) =>
    type === 'map' && isHeavy(index) ? 300 : 14;

const mapsOf = ({ launched }: Pick<ReturnType<typeof simulate>, 'launched'>) =>
  launched.filter(({ type }) => type === 'map');
const sizesOf = (job: Parameters<typeof mapsOf>[0]) =>
  mapsOf(job).map(({ configuration }) => configuration?.containerMb);

test.each([
  [[], 0],
  [[100, 300], 300],
  [[100, 300, 100], 100],
  [[100, 108, 100], 108],
  [[100, 300, 100, 290], 300],
  [[...Array(95).fill(100), ...Array(5).fill(300)], 100],
  [[...Array(94).fill(100), ...Array(6).fill(300)], 300],
])('the usual most, case %#', (valuesMb, mostMb) => {
  expect(usualMost(valuesMb)).toBe(mostMb);
});

describe("one task's peak", () => {
  const onePeak = { ...PLAIN, programHeapMb: heavy((index) => index === 5) };

  test.each([{}, ENFORCED])('sizes no other task, in this run or the next: %j', (properties) => {
    const { run } = recurringJobs();
    const [first, second] = [run({ ...onePeak, maps: 16, properties }), run({ ...onePeak, maps: 16, properties })];
    // 160 of buffer + 1.5 x 20 + 48 young + 104 outside + 32 below the limit = 374.
    expect(new Set([...sizesOf(first).slice(2), ...sizesOf(second)])).toEqual(new Set([384]));
    expect([first.forgivenAttempts, second.forgivenAttempts]).toEqual([0, 0]);
    expect(mapsOf(second).filter(({ heldMs, index }) => heldMs > 0 && index !== 5)).toEqual([]);
    expect(second.said('container-size')).toMatch(/The largest needed up to 280 MB more, which is taken to be unusual/);
  });

  test('sizes the best known settings, which may run without mronline', async () => {
    const { run, show } = recurringJobs();
    const { recurringId, settings } = run({ ...onePeak, maps: 16 });
    for (const best of [settings.best.map, (await show(recurringId)).lessons.map!.best])
      expect(Number(best!['mapreduce.map.memory.mb'])).toBeGreaterThan(100 + 300 + 104);
  });

  test('sizes all that follow where a container can neither grow nor overflow', () => {
    const job = simulate({ ...onePeak, ownMb: 4096, nodeMb: 12_288, properties: { ...FAIR, ...ENFORCED } });
    job.run();
    expect(sizesOf(job).at(-1)).toBeGreaterThan(3000);
  });

  test('keeps later buffers from taking the heap that it needed', () => {
    const job = simulate(onePeak);
    job.run();
    expect([3, 15].map((index) => mapsOf(job)[index]!.settings.sortMb)).toEqual([160, 100]);
  });
});

test('once two tasks have needed more, those after them start with room for it', () => {
  const programHeapMb = heavy((index) => index >= 100);
  const job = simulate({ ...PLAIN, maps: 120, cpuMs: () => 3000, programHeapMb, properties: ENFORCED });
  job.run();
  const later = mapsOf(job).filter(({ index, settings }) => index >= 106 && settings.collector > 0);
  expect(later.length).toBeGreaterThan(0);
  expect(later.filter(({ heldMs }) => heldMs > 0)).toEqual([]);
});

test('maps get buffers and containers for their own splits, and the next run starts with the largest', () => {
  const { run } = recurringJobs();
  const spec = { ...PLAIN, maps: 16, splitShare: (index: number) => (index < 4 ? 1 : 0.1), properties: step(32) };
  const [first, second] = [run(spec), run(spec)];
  // Steps of 0.75 end at 0.1001 of the largest: 15 MB x 1.03 / 0.99, rounded up to 4.
  expect(mapsOf(first).at(-1)!.settings).toMatchObject({ sortMb: 16, spillPercent: 0.99, containerMb: 256 });
  expect(second.firstMap).toMatchObject({ sortMb: 160, containerMb: 384 });
  expect(first.settings.best.map).toMatchObject({ 'mapreduce.task.io.sort.mb': '160' });
});

test("a node's first task has room to write the class archive, and later ones need not", () => {
  const { run } = recurringJobs();
  const spec = { ...PLAIN, maps: 16, reduces: 0, properties: { ...ENFORCED, ...step(32) } };
  run(spec);
  const sizesMb = sizesOf(run(spec));
  expect([sizesMb[0], sizesMb.at(-1)]).toEqual([256, 224]);
});

describe('maps with a strong combiner', () => {
  const spec = { ...PLAIN, maps: 16, outputMb: 280, combinedShare: 0.1 };

  test.each([128, 32])('get 256 MB with no trial, from the first task of a second run: step %d', (stepMb) => {
    const { run } = recurringJobs();
    const [first, second] = [run({ ...spec, properties: step(stepMb) }), run({ ...spec, properties: step(stepMb) })];
    for (const { settings, configuration } of [...mapsOf(first).slice(2), ...mapsOf(second)])
      expect([settings.sortMb, configuration!.containerMb]).toEqual([32, 256]);
    expect([...first.decisions, ...second.decisions].filter(({ message }) => /trial/i.test(message))).toEqual([]);
  });

  test("keep a single spill that the job's own buffer allows", () => {
    const job = simulate({ ...spec, outputMb: 90 });
    job.run();
    expect(mapsOf(job).at(-1)!.settings).toMatchObject({ sortMb: 96, spillPercent: 0.99 });
  });

  test("go back to the job's own buffer if they are slower with the small one", () => {
    const job = simulate({ ...spec, maps: 40, cpuMs: ({ settings }) => (settings.sortMb < 100 ? 16_000 : 10_000) });
    job.run();
    expect(mapsOf(job).at(-1)!.settings).toMatchObject({ sortMb: 100, collector: 1 });
  });

  test('keep the small buffer though their combiner does less in it', () => {
    const { run } = recurringJobs();
    run({ ...spec, combinedShare: 0.45 });
    run({ ...spec, combinedShare: 0.55 });
    expect(run({ ...spec, combinedShare: 0.55 }).firstMap.sortMb).toBe(32);
  });
});

test('a test run among noisy tasks leaves later runs no larger containers than a plain run does', () => {
  const sizesMb = Array.from({ length: 6 }, (_, seed) => {
    const { run } = recurringJobs();
    const cpuMs = ({ index }) => 4000 * (1 + 0.15 * Math.sin(seed + index * index));
    run({ ...PLAIN, maps: 16, cpuMs, properties: { 'mronline.mode': 'aggressive' } });
    return sizesOf(run({ ...PLAIN, maps: 4, cpuMs }))[0]!;
  });
  expect(Math.max(...sizesMb)).toBeLessThanOrEqual(384);
});
