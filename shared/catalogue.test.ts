import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from './catalogue.js';
import { grantedMb, STOCK_LIMITS, violations } from './constraints.js';
import { fieldsOwnedBy, jvmFlagsFor, readJvmOptions } from './jvm-options.js';
import { CATALOGUE, findParameter, KINDS } from './parameters.js';
import { formatValue, parseValue } from './settings.js';

test("holds Table 2 of the paper with Hadoop's defaults", () => {
  const table = {
    'map.memory.mb': 1024,
    'reduce.memory.mb': 1024,
    'task.io.sort.mb': 100,
    'map.sort.spill.percent': 0.8,
    'reduce.shuffle.input.buffer.percent': 0.7,
    'reduce.shuffle.merge.percent': 0.66,
    'reduce.shuffle.memory.limit.percent': 0.25,
    'reduce.merge.inmem.threshold': 1000,
    'reduce.input.buffer.percent': 0,
    'map.cpu.vcores': 1,
    'reduce.cpu.vcores': 1,
    'task.io.sort.factor': 10,
    'reduce.shuffle.parallelcopies': 5,
  };
  for (const [key, value] of Object.entries(table))
    expect(findParameter(`mapreduce.${key}`)?.hadoopDefault).toBe(value);
});

test('every allowed value survives being written and read', () => {
  const holds = fc.property(fc.constantFrom(...CATALOGUE), fc.integer({ min: 0, max: 100 }), (parameter, percent) => {
    const [lowest, highest] = parameter.range;
    const exact = lowest + ((highest - lowest) * percent) / 100;
    const value = parameter.kind === 'fraction' ? exact : Math.round(exact);
    expect(parseValue(parameter, formatValue(parameter, value))).toBeCloseTo(value, 4);
  });
  fc.assert(holds, { seed: 1 });
});

test.each(['2048', '0', '1.5', '', '100; id', 'NaN'])('a sort buffer of %j is refused by name', (text) => {
  expect(() => parseValue(findParameter('io.sort.mb')!, text)).toThrow(
    /mapreduce.task.io.sort.mb must be a whole number from 1 to 2047/,
  );
});

test.each([
  ['map', { heapMb: 1024 }, 'heap-exceeds-container'],
  ['map', { containerMb: 9000 }, 'container-above-maximum'],
  // Serial keeps one array in the two thirds of the heap that are old generation.
  ['map', { sortMb: 600, collector: 1 }, 'sort-buffer-exceeds-heap'],
  ['map', { sortFactor: 1 }, 'out-of-range'],
  ['map', { spillPercent: 1 }, 'spill-at-full-buffer'],
  // The paper's "buffer minus 0.04" for a buffer of 0.29.
  ['reduce', { mergePercent: 0.25 }, 'fetch-limit-not-below-merge'],
  ['reduce', { shuffleBufferPercent: 0.9 }, 'shuffle-exceeds-heap'],
] as const)('%s with %j breaks %s', (type, change, rule) => {
  expect(violations(KINDS[type], DEFAULT_SETTINGS, STOCK_LIMITS)).toEqual([]);
  expect(
    violations(KINDS[type], { ...DEFAULT_SETTINGS, ...change }, STOCK_LIMITS).map((broken) => broken.rule),
  ).toEqual([rule]);
});

test('asks round up to the step, within the minimum and the maximum', () => {
  const limits = { minimumMb: 256, stepMb: 128, maximumMb: 1000, maximumVcores: 1 };
  expect([1, 256, 257, 999].map((askedMb) => grantedMb(askedMb, limits))).toEqual([256, 256, 384, 1000]);
});

test("our JVM flags come last and win, and give way to the user's where they would clash", () => {
  const changes = { heapMb: 200, initialHeapMb: 120, youngMb: 48, collector: 1, compiler: 2 };
  expect(readJvmOptions(['-Xmx2g', ...jvmFlagsFor(changes)])).toEqual(changes);
  expect(fieldsOwnedBy(['-Xmx2g', '-XX:+UseCompressedOops'])).toEqual([]);
  expect(readJvmOptions(['-XX:+UseG1GC', '-XX:-UseG1GC', '-XX:+UseParallelGC'])).toEqual({ collector: 2 });
  expect(fieldsOwnedBy(['-XX:+UseConcMarkSweepGC'])).toEqual(['youngMb', 'collector']);
  expect(fieldsOwnedBy(['-XX:+AggressiveHeap'])).toContain('collector');
  expect(fieldsOwnedBy(['-Xmn512m'])).toContain('heapMb');
});

test('the manual names every parameter', () => {
  const manual = readFileSync(new URL('../docs/commands.md', import.meta.url), 'utf8');
  expect(CATALOGUE.map(({ name }) => name).filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});

test('the catalogue that the package exports is plain JSON', () => {
  expect(JSON.parse(JSON.stringify(CATALOGUE))).toStrictEqual(CATALOGUE);
});
