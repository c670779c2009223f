import { availableParallelism } from 'node:os';
import { expect, test } from 'vitest';
import { withOwnCluster } from './cluster.fixture.js';
import { comparedInOneJvm } from './local-jobs.fixture.js';
import { messagesOf, quirkyJava, runWorkload, untunedOutput } from './workload.fixture.js';

test('jars move to the head of the class path only where every name is still found as before', async () => {
  const trials = await comparedInOneJvm('task.LeadingJarsTrials', 1);
  expect(trials.filter(({ movedJars }) => Number(movedJars) > 1).length).toBeGreaterThan(30);
  for (const trial of trials) expect(trial).toMatchObject({ findsTheSame: true, movedOwnJar: false });
});

const AWAIT_ARCHIVE =
  '[[ $* == *DumpLoadedClassList* ]] || until test -f $LOCAL_DIRS/mronline-classes-*/jars; do sleep 0.5; done';

// On one node, with maps that wait for the archive, the reducer is sure to find it.
test("a job of several waves starts later tasks from its node's class archive, with the same output", async () => {
  await withOwnCluster({}, async (cluster) => {
    const data = { 'workload.maps': 4 * availableParallelism(), 'workload.reduces': 1 };
    const { detail, output } = await runWorkload(cluster, {
      ...data,
      ...(await quirkyJava(cluster, { m_000002: AWAIT_ARCHIVE, m_000003: AWAIT_ARCHIVE })),
      'mapreduce.job.reduce.slowstart.completedmaps': 1,
      // The writer may take a share of this.
      'mapreduce.task.exit.timeout': 3_600_000,
    });
    expect(messagesOf(detail, 'class-archive')).toHaveLength(1);
    expect(detail.attempts.filter(({ state }) => state !== 'succeeded')).toEqual([]);
    expect(await cluster.readOutput(output)).toBe(await untunedOutput(cluster, data));
  });
});
