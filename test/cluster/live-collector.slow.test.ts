import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOOK_JAR_FILE } from '../../shared/package-files.js';
import { sharedCluster } from './cluster.fixture.js';
import { comparedInOneJvm } from './local-jobs.fixture.js';
import { taskSide } from './task-side.fixture.js';
import { mapGate } from './workload.fixture.js';

const SPILL = 'mapreduce.map.sort.spill.percent';
const FACTOR = 'mapreduce.task.io.sort.factor';
const MERGE = 'mapreduce.reduce.shuffle.merge.percent';
const RETAINED = 'mapreduce.reduce.input.buffer.percent';
const LIVE = { 'mronline.live': true };

const cluster = await sharedCluster();

test("random changes of every live value leave the output as Hadoop's own classes make it", async () => {
  const pairs = await comparedInOneJvm('mapreduce.task.LiveStress', 1);
  // Five maps in each job.
  expect(pairs.map((pair) => pair.liveRecords)).toEqual([500_000, 250_000, 7500, 100]);
  for (const pair of pairs) {
    expect(pair).toMatchObject({ sameOutput: true, stockRecords: pair.liveRecords });
    expect(pair.liveSpilled).not.toBe(pair.stockSpilled);
  }
});

test('a running map is spared its second spill and a running reducer its trip to disk, under a job class loader', async () => {
  const side = await taskSide(cluster, { m_000000_0: LIVE, r_000000_0: LIVE });
  const gate = await mapGate(cluster);
  side.onReport(async (report) => {
    // The second map outlasts the first, so that the reducer is still shuffling when its change comes.
    if (report.properties[MERGE] === '0.95') await gate.open(1);
    if (report.sortBuffer) await side.change(report, { [SPILL]: 0.99, [FACTOR]: 50 }).then(() => gate.open(0));
    if (report.shuffle) await side.change(report, { [MERGE]: 0.95, [RETAINED]: 1 });
  });
  // 73,000 records of about 108 + 16 bytes fill 0.86 of the buffer.
  const job = side.start(
    {
      'workload.records': 73_000,
      'mapreduce.task.io.sort.mb': 10,
      ...gate.properties,
      // The hook looks for its file ten times a second.
      'workload.map.sleep.ms': 3000,
      'workload.map.sleep.tasks': 0,
      'mapreduce.job.reduce.slowstart.completedmaps': 0,
      'mapreduce.job.classloader': true,
      // The file's name shows which collector user code finds in its configuration.
      'workload.marker': join(side.directory, '${mapreduce.job.map.output.collector.class}'),
    },
    // A second copy of the hook, where the job's class loader looks first.
    { options: ['-libjars', HOOK_JAR_FILE] },
  );
  const { exitCode, jobId, output } = await job.finished;
  expect(exitCode, output).toBe(0);

  const marker = join(side.directory, 'org.apache.hadoop.mapred.MapTask$MapOutputBuffer');
  expect(await readFile(marker, 'utf8')).toContain('m_000000_0');
  // The changed map writes its records once, the other twice, and the reducer never.
  expect((await cluster.counters(jobId, 'map')).SPILLED_RECORDS).toBe(3 * 73_000);
  expect((await cluster.counters(jobId, 'reduce')).SPILLED_RECORDS).toBe(0);
  const map = side.lastReport('m_000000_0');
  expect(map).toMatchObject({ liveChangesOffReason: '', properties: { [SPILL]: '0.99', [FACTOR]: '50' } });
  expect(map.sortBuffer).toMatchObject({ inputShare: 1, spills: 1 });
  expect(map.sortBuffer!.collectedBytes / 73_000).toBeCloseTo(124, 0);
  const reducer = side.lastReport('r_000000_0');
  expect(reducer.properties).toMatchObject({ [MERGE]: '0.95', [RETAINED]: '1' });
  expect(reducer.shuffle).toMatchObject({ fetchedOutputs: 2, spilled: false });
  expect(reducer.shuffle!.fetchedBytes / (2 * 73_000)).toBeCloseTo(110, 0);
});
