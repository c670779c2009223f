import { execa } from 'execa';
import { expect, it } from 'vitest';
import { DEFAULT_SETTINGS, type TaskSettings } from '../../shared/catalogue.js';
import { parseConfiguration } from '../../shared/hadoop-xml/index.js';
import { settingsOfJob } from '../../shared/job-settings.js';
import { formatSettings } from '../../shared/settings.js';
import { exportSettings, formatExport } from './export-settings.js';

const MAP = {
  containerMb: 384,
  initialHeapMb: 240,
  youngMb: 48,
  collector: 1,
  hugePages: 1,
  sortMb: 64,
  spillPercent: 0.99,
};

function exported(map: Partial<TaskSettings>, reduce: Partial<TaskSettings> = {}) {
  return exportSettings({
    own: { map: formatSettings('map', DEFAULT_SETTINGS), reduce: formatSettings('reduce', DEFAULT_SETTINGS) },
    best: { map: formatSettings('map', map), reduce: formatSettings('reduce', reduce) },
  });
}

it('gives stock properties from which Hadoop derives the best settings', () => {
  const { properties, notes } = exported(MAP, { containerMb: 960 });
  expect(Object.keys(properties).every((key) => key.startsWith('mapreduce.'))).toBe(true);
  expect(settingsOfJob('map', properties)).toEqual({ ...DEFAULT_SETTINGS, ...MAP, heapMb: 240 });
  // Given the container alone, Hadoop would shrink the heap with it.
  expect(settingsOfJob('reduce', properties)).toMatchObject({ containerMb: 960, heapMb: 820 });
  expect(notes[0]).toContain('replaced by mapreduce.map.java.opts and mapreduce.reduce.java.opts');
});

it("keeps a reducer's shuffle buffer at its size in the smaller heap", () => {
  const { properties } = exported({}, { ...MAP, sortMb: undefined, initialHeapMb: 205, shuffleBufferPercent: 0.05 });
  expect(settingsOfJob('reduce', properties)).toMatchObject({ heapMb: 205, shuffleBufferPercent: 0.2 });
});

it("keeps the job's own heap and container where its collector had to stay", () => {
  const { properties } = exported({ containerMb: 384, initialHeapMb: 160 });
  expect(settingsOfJob('map', properties)).toMatchObject({ containerMb: 1024, heapMb: 820 });
});

it('takes the larger merge factor, as both task types share the key', () => {
  const { properties, notes } = exported({ sortFactor: 50 }, { sortFactor: 30 });
  expect(properties).toEqual({ 'mapreduce.task.io.sort.factor': '50' });
  expect(notes[0]).toContain('the larger of 50 and 30');
});

it('writes flags that a shell reads back, and XML that our reader does', async () => {
  const result = exported(MAP);
  const { stdout } = await execa('sh', ['-c', `printf '%s\\n' ${formatExport(result, 'flags')}`]);
  expect(stdout.split('\n')).toEqual(Object.entries(result.properties).map(([key, value]) => `-D${key}=${value}`));
  expect(parseConfiguration(formatExport(result, 'xml'), 'mapred-site.xml').values).toEqual(result.properties);
});

it('refuses settings that break a constraint', () => {
  expect(() => exported({ ...MAP, sortMb: 400 })).toThrow('mapreduce.task.io.sort.mb (400) does not fit');
});

it('says so when there is nothing to change', () => {
  expect(exported({})).toEqual({ properties: {}, notes: [expect.stringContaining('nothing to change')] });
});
