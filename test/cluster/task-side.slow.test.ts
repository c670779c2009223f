import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_DIRECTORY } from '../../shared/package-files.js';
import { CATALOGUE } from '../../shared/parameters.js';
import { sharedCluster } from './cluster.fixture.js';
import { configuration, taskSide } from './task-side.fixture.js';

const SORT_MB = 'mapreduce.task.io.sort.mb';
const SPILL = 'mapreduce.map.sort.spill.percent';
const FACTOR = 'mapreduce.task.io.sort.factor';
const COPIES = 'mapreduce.reduce.shuffle.parallelcopies';
const MB = 2 ** 20;

const cluster = await sharedCluster();

async function attemptsOf(jobId: string) {
  const attempts = await cluster.attempts(jobId);
  return (name: string) => attempts.find((attempt) => attempt.id.endsWith(name))!;
}

test("the hook knows exactly the catalogue's Hadoop keys", async () => {
  const source = await readFile(
    join(PACKAGE_DIRECTORY, 'agent/hook/src/main/java/mronline/hook/mapreduce/task/Parameter.java'),
  );
  const known = [...source.toString().matchAll(/"([\w.]+)", Kind/g)].map((match) => match[1]);
  const catalogued = CATALOGUE.map(({ name }) => name).filter((name) => name.startsWith('mapreduce.'));
  expect(known.sort()).toEqual(catalogued.sort());
});

test('each attempt runs with its own settings, or not at all, and reports what it really had', async () => {
  const side = await taskSide(cluster, {
    m_000000_0: {
      ...configuration('large', { [SORT_MB]: 150, [FACTOR]: 3, 'mapreduce.job.reduces': 9 }),
      'mronline.partitions': true,
    },
    m_000001_0: { ...configuration('small', { [SORT_MB]: 1, [SPILL]: 1 }), 'mronline.live': true },
    m_000002_0: configuration('bad', { [SORT_MB]: 'many' }),
    r_000000_0: { ...configuration('copies', { [COPIES]: 2 }), 'mronline.live': true },
  });
  const finals = join(side.directory, 'finals.xml');
  const property = (name: string, value: string | number) =>
    `<property><name>${name}</name><value>${value}</value><final>true</final></property>`;
  const shuffle = property(
    'mapreduce.job.reduce.shuffle.consumer.plugin.class',
    'org.apache.hadoop.mapreduce.task.reduce.Shuffle',
  );
  await writeFile(finals, `<configuration>${property(FACTOR, 20)}</configuration>`);
  const nodeFinals = `<configuration>${property(COPIES, 7)}${shuffle}</configuration>`;
  await writeFile(join(side.directory, 'mapred-site.xml'), nodeFinals);
  side.onReport(async (report) => {
    if (report.sortBuffer) await side.change(report, { [FACTOR]: 4 });
  });
  const job = side.start(
    {
      'workload.name': 'naïve </configuration> & co',
      'workload.maps': 3,
      'workload.reduces': 2,
      'workload.records': 20_000,
      'workload.skew': 0.5,
      'workload.map.sleep.ms': 2000,
      'workload.map.offheap.mb': 200,
      'workload.map.offheap.tasks': 0,
      'io.sort.mb': 60,
    },
    { options: ['-conf', finals] },
  );
  const jobId = await job.jobId();
  const { exitCode, output } = await job.finished;
  expect(exitCode, output).toBe(0);
  const attempt = await attemptsOf(jobId);

  const logOf = (name: string) => cluster.containerLog(attempt(name).assignedContainerId!);
  const configurationOf = async (name: string) => /mronline configuration (\w+):/.exec(await logOf(name))?.[1];

  const large = side.lastReport('m_000000_0');
  expect(await configurationOf('m_000000_0')).toBe('large');
  expect(large.properties).toEqual({ [SORT_MB]: '150', [SPILL]: '0.80', [FACTOR]: '20' });
  expect(await logOf('m_000000_0')).toContain(`${SORT_MB}: 150`);
  expect(large.liveHeapBytes).toBeGreaterThan(150 * MB);
  expect(large.liveHeapBytes).toBeLessThan(220 * MB);
  // Half the keys and half of the rest.
  expect(large.partitionBytes).toHaveLength(2);
  expect(large.partitionBytes[0]! / (20_000 * 110)).toBeCloseTo(0.75, 1);

  const small = side.lastReport('m_000001_0');
  expect(await configurationOf('m_000001_0')).toBe('small');
  expect(small.properties).toEqual({ [SORT_MB]: '1', [SPILL]: '0.9999', [FACTOR]: '20' });
  expect(small.sortBuffer!.spills).toBe(3);
  expect((large.nonHeapBytes - small.nonHeapBytes) / (200 * MB)).toBeCloseTo(1, 0);

  expect(attempt('m_000002_0').diagnostics).toContain('exit code 86');
  expect(side.reportsOf('m_000002_0')).toEqual([]);
  // It starts last, so its own value shows that no sibling wrote through the link to the shared job.xml.
  expect(side.lastReport('m_000002_1')).toMatchObject({ properties: { [SORT_MB]: '60' } });
  expect(await configurationOf('m_000002_1')).toBeUndefined();

  const reducer = side.lastReport('r_000000_0');
  expect(reducer).toMatchObject({ properties: { [COPIES]: '7' } });
  expect(await configurationOf('r_000000_0')).toBe('copies');
  expect(reducer.liveChangesOffReason).toMatch(/plugin.class is final on this node/);
});

test("an agent that never answers does not stop an old-API job, and the user's collector stays", async () => {
  const side = await taskSide(cluster, { m_000000_0: { 'mronline.live': true } });
  side.onReport(() => new Promise(() => {}));
  const stock = 'org.apache.hadoop.mapred.MapTask$MapOutputBuffer';
  const job = side.start(
    { 'workload.maps': 1, 'workload.keys': 1, 'mapreduce.job.map.output.collector.class': `${stock},${stock}` },
    { job: 'OldApiWorkload' },
  );
  const { exitCode, output } = await job.finished;
  expect(exitCode, output).toBe(0);
  // The sum of 0 to 999.
  expect(await cluster.readOutput(job.output)).toBe('0\t499500\n');
  expect(side.lastReport('m_000000_0').liveChangesOffReason).toMatch(/chose its own/);
});

test('an attempt that only collects garbage is ended, where its launch asks for that', async () => {
  const side = await taskSide(cluster, { m_000000_0: { 'mronline.ends.thrashing': true } });
  const job = side.start({
    'workload.maps': 1,
    'workload.reduces': 0,
    'workload.map.thrash.ms': 200_000,
    'mapreduce.map.java.opts': '-Xmx200m -XX:+UseSerialGC -Dworkload.thrash.mb=182',
    'mapreduce.map.memory.mb': 512,
    'mapreduce.map.maxattempts': 1,
  });
  const { jobId } = await job.finished;
  const attempt = (await attemptsOf(jobId))('m_000000_0');
  expect(attempt.diagnostics).toContain('exit code 87');
  expect(await cluster.containerLog(attempt.assignedContainerId!, 'stderr')).toContain(
    'garbage collection took over 70%',
  );
  expect(side.lastReport('m_000000_0').liveHeapBytes).toBeGreaterThan(170 * MB);
});
