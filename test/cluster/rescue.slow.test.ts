import { expect, test } from 'vitest';
import { sharedCluster, withOwnCluster } from './cluster.fixture.js';
import { messagesOf, runWorkload, startWorkload } from './workload.fixture.js';

test('a reducer that runs out of heap in the shuffle fails its job untuned, and succeeds with a smaller buffer', async () => {
  const cluster = await sharedCluster();
  // Two map outputs of 48 MB are both admitted to a heap of 96.
  const job = {
    'workload.maps': 2,
    'workload.reduces': 1,
    'workload.records': 500,
    'workload.value.bytes': 100_000,
    'mapreduce.reduce.memory.mb': 512,
    'mapreduce.reduce.java.opts': '-Xmx96m',
    'mapreduce.reduce.maxattempts': 2,
    'mapreduce.reduce.shuffle.input.buffer.percent': 1,
    'mapreduce.reduce.shuffle.memory.limit.percent': 0.9,
    'mapreduce.reduce.shuffle.merge.percent': 0.99,
    // Otherwise the reducer would be sized from the maps' output, and never need a rescue.
    'mronline.pin': 'mapreduce.reduce.shuffle.merge.percent,mapreduce.reduce.merge.inmem.threshold',
  };
  const [untuned, { detail, counters }] = await Promise.all([
    startWorkload(cluster, job, { untuned: true }).finished,
    runWorkload(cluster, job),
  ]);
  expect.soft([untuned.exitCode, untuned.output]).toEqual([1, expect.stringContaining('error in shuffle')]);
  expect.soft(detail.attempts.filter(({ taskType }) => taskType === 'reduce')).toMatchObject([
    // It had been in a smaller container.
    { state: 'forgiven', cause: 'shuffle' },
    { state: 'failed', cause: 'shuffle' },
    { state: 'succeeded', heapMb: 96, ranWith: { 'mapreduce.reduce.shuffle.input.buffer.percent': '0.5' } },
  ]);
  expect.soft(messagesOf(detail, 'rescue')).toEqual([expect.stringContaining('smaller shuffle buffer')]);
  expect(counters.REDUCE_INPUT_RECORDS).toBe(1000);
});

test('a map killed for virtual memory fails its job untuned, is diagnosed, and succeeds in a larger container', async () => {
  const properties = { 'yarn.nodemanager.vmem-check-enabled': 'true' };
  await withOwnCluster({ properties, nodeMemoryMb: 16_384 }, async (cluster) => {
    // A JVM reserves about 2 GB of addresses beside its heap, and may have 2.1 times its container.
    const job = {
      'workload.maps': 1,
      'workload.reduces': 0,
      'workload.map.sleep.ms': 7000,
      'yarn.app.mapreduce.am.resource.mb': 2048,
      'mapreduce.map.memory.mb': 512,
      'mapreduce.map.maxattempts': 2,
    };
    const [untuned, { detail }] = await Promise.all([
      startWorkload(cluster, job, { untuned: true }).finished,
      runWorkload(cluster, job),
    ]);
    expect.soft(untuned.exitCode).toBe(1);
    expect.soft(detail.attempts).toMatchObject([
      { state: 'failed', cause: 'virtual', containerMb: 512, heapMb: 410 },
      { state: 'succeeded', heapMb: 410 },
    ]);
    expect.soft(messagesOf(detail, 'rescue')).toEqual([expect.stringContaining('ran out of virtual memory')]);

    expect.soft((await cluster.attempts(untuned.jobId))[0]!.diagnostics).toContain("beyond the 'VIRTUAL' memory limit");
    const source = `${cluster.sandbox.urls.historyServer}/jobhistory/job/${untuned.jobId}`;
    const diagnosis = await cluster.run(['mronline', 'diagnose', source, '--json']);
    expect(diagnosis.exitCode, diagnosis.output).toBe(1);
    expect(JSON.parse(diagnosis.stdout).jobs[0].findings[0]).toMatchObject({
      rule: 'failure-virtual',
      severity: 'error',
      message: expect.stringContaining('virtual memory'),
    });
  });
});
