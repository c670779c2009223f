import { expect, test, vi } from 'vitest';
import { type Cluster, freshPath, withOwnCluster } from './cluster.fixture.js';
import { attemptsOf, detailOf, messagesOf, runWorkload, startWorkload, untunedOutput } from './workload.fixture.js';

const PATIENTLY = { timeout: 200_000, interval: 200 };
const ONE_MAP = { 'workload.maps': 1, 'workload.reduces': 0 };
const CLOUD = { 'mapreduce.map.memory.mb': 3072, 'mapreduce.map.java.opts': '-Xmx2458m' };
const LATE_NEED = { 'workload.map.delay.ms': 20_000, 'workload.map.heap.mb': 1000, 'workload.map.sleep.ms': 7000 };

const statesOf = async (cluster: Cluster, jobId: string) => (await cluster.attempts(jobId)).map(({ state }) => state);

test('where nothing is enforced, late maps with side files and 700 MB run once, in containers that grow', async () => {
  await withOwnCluster({ memoryEnforcement: false, nodeMemoryMb: 12_288 }, async (cluster) => {
    const data = { 'workload.maps': 8 };
    const { jobId, output, detail } = await runWorkload(cluster, {
      ...{ ...data, ...CLOUD, 'workload.side.dir': freshPath('side') },
      ...{ 'workload.map.heap.mb': 700, 'workload.map.heap.tasks': '6-' },
      ...{ 'workload.map.sleep.ms': 7000, 'workload.map.sleep.tasks': '6-' },
    });
    expect(await statesOf(cluster, jobId)).toEqual(Array(9).fill('SUCCEEDED'));
    expect(attemptsOf(detail, 'm_000007')[0]!.containerMb).toBeGreaterThan(850);
    expect(detail.taskGbSeconds / detail.ownSizeGbSeconds).toBeLessThan(0.6);
    expect(await cluster.readOutput(output)).toBe(await untunedOutput(cluster, data));
  });
});

test('a scheduler that counts vcores resizes too, and a container keeps room for its virtual memory', async () => {
  const properties = {
    'yarn.nodemanager.vmem-check-enabled': true,
    'yarn.nodemanager.vmem-pmem-ratio': 5,
    'yarn.scheduler.capacity.resource-calculator': 'org.apache.hadoop.yarn.util.resource.DominantResourceCalculator',
  };
  await withOwnCluster({ properties, nodeMemoryMb: 8192 }, async (cluster) => {
    const job = {
      ...ONE_MAP,
      ...CLOUD,
      ...LATE_NEED,
      'workload.map.heap.mb': 1500,
      'yarn.app.mapreduce.am.resource.mb': 1536,
    };
    const { jobId } = await runWorkload(cluster, job);
    expect(await statesOf(cluster, jobId)).toEqual(['SUCCEEDED']);
    const changes = (await cluster.applicationMasterLog(jobId)).matchAll(/goes from \d+ to (\d+) MB/g);
    const [shrunkMb, grownMb] = Array.from(changes, ([, sizeMb]) => Number(sizeMb));
    // A JVM has about 2 GB of addresses beside its heap.
    expect([shrunkMb! > 768, shrunkMb! < 1500, grownMb! > shrunkMb!]).toEqual([true, true, true]);
  });
});

/** Starts a map that will need more, and then an untuned job that takes all the memory it has left free. */
async function heldOnFullNode(cluster: Cluster, otherMs: number) {
  const job = startWorkload(cluster, { ...ONE_MAP, ...CLOUD, ...LATE_NEED, 'workload.map.delay.ms': 30_000 });
  const jobId = await job.jobId();
  await vi.waitFor(
    async () => expect((await detailOf(cluster, jobId)).attempts).toMatchObject([{ containerMb: 384 }]),
    PATIENTLY,
  );
  const filling = { ...ONE_MAP, 'mapreduce.map.memory.mb': 6144 - 2 * 768 - 384, 'workload.map.sleep.ms': otherMs };
  const other = startWorkload(cluster, filling, { untuned: true });
  const isHeld = async () => expect(messagesOf(await detailOf(cluster, jobId), 'growth').join()).toContain('is held');
  await vi.waitFor(isHeld, PATIENTLY);
  return {
    jobId,
    ends: async () => (await Promise.all([job.finished, other.finished])).map(({ exitCode }) => exitCode),
  };
}

test('on a node without room a held task waits, and in the end gives way; its job succeeds', {
  timeout: 900_000,
}, async () => {
  const properties = { 'yarn.scheduler.maximum-allocation-mb': 6144 };
  await withOwnCluster({ properties }, async (cluster) => {
    const waiting = await heldOnFullNode(cluster, 40_000);
    expect(await waiting.ends()).toEqual([0, 0]);
    expect(await statesOf(cluster, waiting.jobId)).toEqual(['SUCCEEDED']);

    const stuck = await heldOnFullNode(cluster, 100_000);
    expect(await stuck.ends()).toEqual([0, 0]);
    expect((await detailOf(cluster, stuck.jobId)).attempts).toMatchObject([
      { state: 'forgiven', cause: 'no-room' },
      { state: 'succeeded', containerMb: 3072 },
    ]);
  });
});

test("without the master, a small container gets the job's own size back before its task needs it", async () => {
  await withOwnCluster({}, async (cluster) => {
    const job = startWorkload(cluster, { ...ONE_MAP, ...CLOUD, ...LATE_NEED });
    const jobId = await job.jobId();
    await vi.waitFor(async () => expect((await detailOf(cluster, jobId)).attempts).toHaveLength(1), PATIENTLY);
    await cluster.sandbox.kill('master');
    expect((await job.finished).exitCode).toBe(0);
    expect(await statesOf(cluster, jobId)).toEqual(['SUCCEEDED']);
    expect((await cluster.usage(jobId)).containers[1]).toMatchObject({ memoryMb: 384, lastMemoryMb: 3072 });
  });
});
