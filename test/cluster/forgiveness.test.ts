import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { QUICK_START, withOwnCluster } from './cluster.fixture.js';
import { survives } from './forgiveness.fixture.js';
import { attemptsOf, messagesOf, ONE_MAP_AT_ONCE, quirkyJava } from './workload.fixture.js';

// Beside our own collector's flag, this one stops the JVM.
const REJECTED_FLAG = 'extra=-XX:+UseG1GC';
// These stand for the heaps of a test run.
const SMALL_HEAP = 'extra=-Xmx300m';
const FULL_HEAP = "extra='-Xmx200m -Dworkload.thrash.mb=186 -Dmronline.ends.thrashing=true'";

// The Fair Scheduler grows no container, so the NodeManager's kill cannot be escaped. The jobs run side by side.
test('a trial that dies of its settings costs the job no attempt and the node no mark', async () => {
  await withOwnCluster({ scheduler: 'fair', nodeMemoryMb: 16_384, nodeVcores: 24 }, async (cluster) => {
    const maps = async () => {
      const needs = {
        ...ONE_MAP_AT_ONCE,
        ...(await quirkyJava(cluster, { m_000001: REJECTED_FLAG, m_000002: FULL_HEAP, m_000003: SMALL_HEAP })),
        'workload.map.thrash.ms': 120_000,
        'workload.map.thrash.tasks': 2,
        'workload.map.heap.mb': 450,
        'workload.map.heap.tasks': 3,
      };
      const deaths = { m_000001: /Exit code: 1\b/, m_000002: /exit code 87/, m_000003: /exit code 3\b/ };
      const detail = await survives(cluster, { 'workload.maps': 5, 'workload.reduces': 0 }, needs, deaths);
      expect(messagesOf(detail, 'trials-ended')).toHaveLength(1);
      expect(attemptsOf(detail, 'm_000004')).toMatchObject([{ containerMb: 1024, heapMb: 820 }]);
    };

    const moreMaps = async () => {
      const needs = {
        ...ONE_MAP_AT_ONCE,
        ...(await quirkyJava(cluster, { m_000001: 'sleep 300' })),
        'mapreduce.task.stuck.timeout-ms': 40_000,
        'mapreduce.task.timeout.check-interval-ms': 1000,
        // G1's own tables come near the amount from which the tuner leaves room for a program's native memory.
        'mapreduce.map.java.opts': `${QUICK_START} -XX:+UseSerialGC`,
        'workload.map.offheap.mb': 700,
        'workload.map.offheap.tasks': 2,
        'workload.map.sleep.ms': 8000,
        'workload.map.sleep.tasks': 2,
      };
      const deaths = { m_000001: /Timed out|timeout/, m_000002: /beyond the 'PHYSICAL' memory limit/ };
      await survives(cluster, { 'workload.maps': 3, 'workload.reduces': 0 }, needs, deaths);
    };

    const reducers = async () => {
      const shares = ['input.buffer.percent=1', 'memory.limit.percent=0.95', 'merge.percent=0.99'];
      const greedy = shares.map((share) => `-Dmronline.set.mapreduce.reduce.shuffle.${share}`).join(' ');
      const overfullShuffle = `drop=-XX:+ExitOnOutOfMemoryError extra='-Xmx56m -Xms56m -Xmn16m -Dmronline.configuration=reduce-0 ${greedy}'`;
      // The third death ends a job's tuning, so none may come before all five have been launched.
      const launched = await mkdtemp(join(cluster.sandbox.directory, 'launched-'));
      const together = `: >${launched}/$$; until all=(${launched}/*); ((\${#all[@]} >= 5)); do sleep 0.5; done`;
      const needs = {
        ...(await quirkyJava(cluster, {
          r_000000: `${together}; ${overfullShuffle}`,
          r_000001: `${together}; ${REJECTED_FLAG}`,
          r_000002: `${together}; ${SMALL_HEAP}`,
          r_000003: `${together}; kill -KILL $$`,
          r_000004: `${together}; ${FULL_HEAP}`,
        })),
        'workload.reduce.heap.mb': 450,
        'workload.reduce.heap.tasks': 2,
        'workload.reduce.thrash.ms': 120_000,
        'workload.reduce.thrash.tasks': 4,
      };
      const data = { 'workload.maps': 1, 'workload.reduces': 5, 'workload.records': 400_000, 'workload.skew': 0.9 };
      const detail = await survives(cluster, data, needs, {
        r_000000: /ShuffleError/,
        r_000001: /Exit code: 1\b/,
        r_000002: /exit code 3\b/,
        r_000003: /Exit code: 137|Killed by external signal/,
        r_000004: /exit code 87/,
      });
      expect(attemptsOf(detail, 'r_000000')[0]!.cause).toBe('shuffle');
    };

    await Promise.all([maps(), moreMaps(), reducers()]);

    // The last of these ten deaths is enough for the master to stop tuning altogether.
    const { stdout } = await cluster.run(['mronline', 'doctor', '--json']);
    expect(JSON.parse(stdout).checks.filter(({ severity }: { severity: string }) => severity !== 'ok')).toMatchObject([
      { link: 'control', message: expect.stringMatching(/paused by the master .*10 of \d+ tuned attempts died/) },
    ]);
  });
});
