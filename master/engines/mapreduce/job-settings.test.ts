import { describe, expect, it } from 'vitest';
import { DEFAULT_SETTINGS, SERIAL_COLLECTOR } from '../../../shared/catalogue.js';
import { settingsOfJob } from './job-settings.js';

const MEMORY = 'mapreduce.map.memory.mb';
const OPTIONS = 'mapreduce.map.java.opts';
const RATIO = 'mapreduce.job.heap.memory-mb.ratio';

describe('settingsOfJob', () => {
  it("gives Hadoop's defaults to a job that sets nothing", () => {
    expect(settingsOfJob('map', {})).toEqual(DEFAULT_SETTINGS);
    expect(settingsOfJob('reduce', { 'mapreduce.reduce.memory.mb': '-1' })).toEqual(DEFAULT_SETTINGS);
  });

  it.each([
    [{ [MEMORY]: ' 2048 ' }, 2048, 1639],
    [{ [MEMORY]: '1280' }, 1280, 1024],
    [{ [MEMORY]: '-1', [OPTIONS]: '-Xmx2g' }, 2560, 2048],
    [{ [OPTIONS]: '-Xmx4G -Xmx409600k' }, 500, 400],
    [{ [OPTIONS]: '-Xmx419430400' }, 500, 400],
    [{ 'mapred.child.java.opts': '-Xmx200m' }, 250, 200],
    [{ 'mapred.child.java.opts': '-Xmx200m', [OPTIONS]: '-server' }, 1024, 820],
    [{ 'mapreduce.admin.map.child.java.opts': '-Xmx400m', [MEMORY]: '4096' }, 4096, 400],
    [{ 'mapreduce.admin.map.child.java.opts': '-Xmx400m', [OPTIONS]: '-Xmx800m' }, 1000, 800],
    [{ [RATIO]: '.5', [MEMORY]: '1000' }, 1000, 500],
    [{ [RATIO]: '80', [MEMORY]: '1000' }, 1000, 800],
    [{ [OPTIONS]: '-XX:MaxHeapSize=100m' }, 1024, 820],
    [{ [MEMORY]: '1000', 'mapreduce.map.resource.memory': '2Gi' }, 2048, 800],
    [{ [MEMORY]: '##MB##', 'mronline.map.heap.mb': '64' }, 1024, 820],
  ])('derives container and heap from %j', (properties, containerMb, heapMb) => {
    expect(settingsOfJob('map', properties)).toMatchObject({ containerMb, heapMb });
  });

  it("reads buffers and JVM flags, and leaves the other task type's alone", () => {
    const properties = { [OPTIONS]: '-Xmn64m -XX:+UseSerialGC', 'mapreduce.task.io.sort.mb': '256' };
    expect(settingsOfJob('map', properties)).toMatchObject({ youngMb: 64, collector: SERIAL_COLLECTOR, sortMb: 256 });
    expect(settingsOfJob('reduce', properties)).toEqual(DEFAULT_SETTINGS);
  });
});
