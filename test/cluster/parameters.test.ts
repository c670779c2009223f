import { expect, it, onTestFinished, vi } from 'vitest';
import { createParameterClient } from '../../master/index.js';
import { defines } from '../../shared/defines.js';
import { taskIdOf } from '../../shared/mapreduce/ids.js';
import { TEST_JOBS_JAR } from '../../shared/package-files.js';
import { freshPath, sharedCluster, tuned } from './cluster.fixture.js';
import { changeHasArrived, LIGHT, mapGate, PATIENTLY } from './workload.fixture.js';

const SPILL = 'mapreduce.map.sort.spill.percent';

it('gives one map and one reducer their containers, and changes a running map', async () => {
  const cluster = await sharedCluster();
  const client = createParameterClient({ master: cluster.sandbox.env.MRONLINE_MASTER });
  onTestFinished(() => client.close());
  // While the first map waits, the second map and the reducer have to as well.
  const gate = await mapGate(cluster, '0');
  const properties = {
    ...LIGHT,
    ...gate.properties,
    // The hook looks for its file ten times a second.
    'workload.map.sleep.ms': 3000,
    'workload.map.sleep.tasks': 0,
    'mapreduce.job.running.map.limit': 1,
    'mapreduce.job.reduce.slowstart.completedmaps': 1,
  };
  const workload = ['hadoop', 'jar', TEST_JOBS_JAR, 'mronline.testjobs.Workload', ...defines(properties)];
  const job = cluster.start(tuned([...workload, freshPath('parameters')], ['--no-knowledge']));
  const jobId = await job.jobId();
  const [running, waiting, reducer] = [
    taskIdOf(jobId, 'map', 0),
    taskIdOf(jobId, 'map', 1),
    taskIdOf(jobId, 'reduce', 0),
  ];

  await vi.waitFor(async () => {
    const listed = await client.getConfigurableTaskParameters(jobId, running);
    expect(listed.map(({ name }) => name)).toEqual([SPILL, 'mapreduce.task.io.sort.factor']);
  }, PATIENTLY);
  await client.setTaskParameters(jobId, running, { [SPILL]: 0.55 });
  await client.setTaskParameters(jobId, waiting, { 'mapreduce.map.memory.mb': 1536 });
  await client.setTaskParameters(jobId, reducer, { 'mapreduce.reduce.memory.mb': 1280 });
  await vi.waitUntil(() => changeHasArrived(cluster, jobId, running), PATIENTLY);
  await gate.open();
  const { exitCode, output } = await job.finished;
  expect(exitCode, output).toBe(0);

  const attempts = await cluster.attempts(jobId);
  const containers = await cluster.containers(jobId);
  const containerOf = (taskId: string) => {
    const attempt = attempts.find(({ id, state }) => id.includes(taskId.slice('task'.length)) && state === 'SUCCEEDED');
    return containers.find(({ id }) => id === attempt?.assignedContainerId)!;
  };
  expect([waiting, reducer].map((taskId) => containerOf(taskId).lastMemoryMb)).toEqual([1536, 1280]);
  expect(await cluster.containerLog(containerOf(running).id)).toContain(`mronline changed ${SPILL} to 0.55`);
});
