import { expect, test } from 'vitest';
import { applicationOf, getJson } from '../../deploy/sandbox/records.js';
import { sharedCluster } from './cluster.fixture.js';
import { detailOf, PATIENTLY, startWorkload } from './workload.fixture.js';

test("a job ended by yarn application -kill is killed at YARN's time, and its failed map is not done", async () => {
  const cluster = await sharedCluster();
  const run = startWorkload(cluster, {
    'workload.reduces': 0,
    'mapreduce.map.maxattempts': 1,
    'mapreduce.map.failures.maxpercent': 50,
    'workload.map.fail': 'bad record',
    'workload.map.fail.tasks': 0,
    'workload.map.sleep.ms': 300_000,
    'workload.map.sleep.tasks': 1,
  });
  const jobId = await run.jobId();
  const states = async () => (await detailOf(cluster, jobId)).attempts.map(({ state }) => state).sort();
  await expect.poll(states, PATIENTLY).toEqual(['failed', 'running']);

  await cluster.succeed(['yarn', 'application', '-kill', applicationOf(jobId)]);
  // Far less than the two minutes after which a silent job is given up.
  await expect
    .poll(async () => (await detailOf(cluster, jobId)).state, { ...PATIENTLY, timeout: 30_000 })
    .toBe('KILLED');
  expect(await states()).toEqual(['failed', 'killed']);
  const report = `${cluster.sandbox.urls.resourceManager}/ws/v1/cluster/apps/${applicationOf(jobId)}`;
  const { finishedTime } = (await getJson<{ app: { finishedTime: number } }>(report)).app;
  const { startMs, durationMs, completedMaps } = await detailOf(cluster, jobId);
  expect([startMs + durationMs, completedMaps]).toEqual([finishedTime, 0]);
  await run.finished;
});
