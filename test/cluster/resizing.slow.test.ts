import { expect, test, vi } from 'vitest';
import { type Cluster, freshPath, withOwnCluster } from './cluster.fixture.js';
import {
  attemptsOf,
  detailOf,
  mapGate,
  messagesOf,
  PATIENTLY,
  runWorkload,
  startWorkload,
  untunedOutput,
} from './workload.fixture.js';

const ONE_MAP = { 'workload.maps': 1, 'workload.reduces': 0 };
const CLOUD = { 'mapreduce.map.memory.mb': 3072, 'mapreduce.map.java.opts': '-Xmx2458m' };
const LATE_NEED = { 'workload.map.heap.mb': 1000, 'workload.map.sleep.ms': 7000 };

const statesOf = async (cluster: Cluster, jobId: string) => (await cluster.attempts(jobId)).map(({ state }) => state);

/** Starts a map that needs more once its gate is opened, and returns when its container is smaller than the job's own. */
async function startSmall(cluster: Cluster, properties = {}) {
  const gate = await mapGate(cluster);
  const job = startWorkload(cluster, { ...ONE_MAP, ...CLOUD, ...LATE_NEED, ...gate.properties, ...properties });
  const jobId = await job.jobId();
  await vi.waitFor(async () => {
    const [map] = (await detailOf(cluster, jobId)).attempts;
    expect([map!.containerMb < 3072, map!.peakRssMb > 0]).toEqual([true, true]);
  }, PATIENTLY);
  return { jobId, gate, exitCode: async () => (await job.finished).exitCode };
}

test.concurrent('where nothing is enforced, late maps with side files and 700 MB run once, in containers that grow', async () => {
  await withOwnCluster({ memoryEnforcement: false, nodeMemoryMb: 12_288 }, async (cluster) => {
    const data = { 'workload.maps': 8 };
    const { jobId, output, detail } = await runWorkload(cluster, {
      ...data,
      ...CLOUD,
      'workload.side.dir': freshPath('side'),
      'workload.map.heap.mb': 700,
      'workload.map.heap.tasks': '6-',
      'workload.map.sleep.ms': 7000,
      'workload.map.sleep.tasks': '6-',
    });
    expect(await statesOf(cluster, jobId)).toEqual(Array(9).fill('SUCCEEDED'));
    expect(attemptsOf(detail, 'm_000007')[0]!.containerMb).toBeGreaterThan(850);
    expect(detail.taskGbSeconds / detail.ownSizeGbSeconds).toBeLessThan(0.6);
    expect(await cluster.readOutput(output)).toBe(await untunedOutput(cluster, data));
  });
});

test.concurrent('a scheduler that counts vcores resizes too, and a container keeps room for its virtual memory', async () => {
  const properties = {
    'yarn.nodemanager.vmem-check-enabled': true,
    'yarn.nodemanager.vmem-pmem-ratio': 5,
    'yarn.scheduler.capacity.resource-calculator': 'org.apache.hadoop.yarn.util.resource.DominantResourceCalculator',
  };
  await withOwnCluster({ properties, nodeMemoryMb: 8192 }, async (cluster) => {
    const job = { 'workload.map.heap.mb': 1500, 'yarn.app.mapreduce.am.resource.mb': 1536 };
    const { jobId, gate, exitCode } = await startSmall(cluster, job);
    await gate.open();
    expect(await exitCode()).toBe(0);
    expect(await statesOf(cluster, jobId)).toEqual(['SUCCEEDED']);
    const changes = (await cluster.applicationMasterLog(jobId)).matchAll(/attempt_\w+ goes from \d+ to (\d+) MB/g);
    const [shrunkMb, grownMb] = Array.from(changes, ([, sizeMb]) => Number(sizeMb));
    // A JVM has about 2 GB of addresses beside its heap.
    expect([shrunkMb! > 768, shrunkMb! < 1500, grownMb! > shrunkMb!]).toEqual([true, true, true]);
  });
});

/** Starts a map that will need more, and then an untuned job that takes all the memory it has left free. */
async function heldOnFullNode(cluster: Cluster) {
  const { jobId, gate, exitCode } = await startSmall(cluster);
  const otherGate = await mapGate(cluster);
  const filling = { ...ONE_MAP, ...otherGate.properties, 'mapreduce.map.memory.mb': 6144 - 2 * 768 - 384 };
  const other = startWorkload(cluster, filling, { untuned: true });
  const otherId = await other.jobId();
  await vi.waitFor(async () => expect(await cluster.containers(otherId)).toHaveLength(2), PATIENTLY);
  await gate.open();
  const isHeld = async () => expect(messagesOf(await detailOf(cluster, jobId), 'growth').join()).toContain('is held');
  await vi.waitFor(isHeld, PATIENTLY);
  return {
    jobId,
    async makeRoom() {
      await otherGate.open();
      expect([await exitCode(), (await other.finished).exitCode]).toEqual([0, 0]);
      await Promise.all([jobId, otherId].map((id) => cluster.usage(id)));
    },
  };
}

test.concurrent('on a node without room a held task waits, and in the end gives way; its job succeeds', async () => {
  await withOwnCluster({}, async (cluster) => {
    const waiting = await heldOnFullNode(cluster);
    await waiting.makeRoom();
    expect(await statesOf(cluster, waiting.jobId)).toEqual(['SUCCEEDED']);

    const stuck = await heldOnFullNode(cluster);
    const attempts = async () => (await detailOf(cluster, stuck.jobId)).attempts;
    await vi.waitUntil(async () => (await attempts())[0]!.state !== 'running', PATIENTLY);
    await stuck.makeRoom();
    expect(await attempts()).toMatchObject([
      { state: 'forgiven', cause: 'no-room' },
      { state: 'succeeded', containerMb: 3072 },
    ]);
  });
});

test.concurrent("without the master, a small container gets the job's own size back before its task needs it", async () => {
  await withOwnCluster({}, async (cluster) => {
    const { jobId, gate, exitCode } = await startSmall(cluster);
    await cluster.sandbox.kill('master');
    await vi.waitFor(async () => expect(await cluster.applicationMasterLog(jobId)).toContain('to 3072 MB'), PATIENTLY);
    await gate.open();
    expect(await exitCode()).toBe(0);
    expect(await statesOf(cluster, jobId)).toEqual(['SUCCEEDED']);
    expect((await cluster.usage(jobId)).containers[1]).toMatchObject({ memoryMb: 384, lastMemoryMb: 3072 });
  });
});

test.concurrent('from summaries, as on a large cluster, a task grows before it is killed, and later tasks are sized', async () => {
  await withOwnCluster({ smallClusterNodes: 0 }, async (cluster) => {
    const late = await startSmall(cluster);
    await late.gate.open();
    expect(await late.exitCode()).toBe(0);
    expect(await statesOf(cluster, late.jobId)).toEqual(['SUCCEEDED']);
    expect((await detailOf(cluster, late.jobId)).attempts[0]!.containerMb).toBeGreaterThan(1000);

    const data = { 'workload.maps': 5 };
    const { output, detail } = await runWorkload(cluster, { ...data, ...CLOUD });
    expect(detail.attempts.map(({ state, peakRssMb }) => [state, peakRssMb > 0])).toEqual(
      Array(6).fill(['succeeded', true]),
    );
    expect(detail.attempts.at(-2)!.ranWith).toHaveProperty(['mapreduce.task.io.sort.mb']);
    expect(detail.taskGbSeconds / detail.ownSizeGbSeconds).toBeLessThan(0.6);
    expect(await cluster.readOutput(output)).toBe(await untunedOutput(cluster, data));
  });
});
