import { expect, test } from 'vitest';
import { sharedCluster } from './cluster.fixture.js';
import { attemptsOf, ONE_MAP_AT_ONCE, runWorkload } from './workload.fixture.js';

test('a reducer with a large partition gets a larger container than its siblings, beside a job tuned apart', async () => {
  const cluster = await sharedCluster();
  const [skewed, other] = await Promise.all([
    runWorkload(cluster, {
      'workload.maps': 1,
      'workload.reduces': 3,
      'workload.records': 800_000,
      'workload.skew': 0.9,
    }),
    runWorkload(cluster, {
      ...ONE_MAP_AT_ONCE,
      'workload.maps': 2,
      'workload.reduces': 0,
      'workload.map.heap.mb': 300,
    }),
  ]);
  const containers = await cluster.containers(skewed.jobId);
  const [large, ...siblings] = (await cluster.attempts(skewed.jobId))
    .filter(({ type }) => type === 'REDUCE')
    .sort((a, b) => a.id.localeCompare(b.id))
    .map(({ assignedContainerId }) => containers.find(({ id }) => id === assignedContainerId)!.memoryMb);
  expect(siblings.map((sizeMb) => sizeMb < large!)).toEqual([true, true]);
  expect(attemptsOf(other.detail, 'm_000001')).toMatchObject([{ state: 'succeeded' }]);
  expect(attemptsOf(other.detail, 'm_000001')[0]!.containerMb).toBeGreaterThan(
    Number(skewed.detail.settings.best.map!['mapreduce.map.memory.mb']),
  );
});
