// Each case runs its job, checks it, and gives what the table shows.
import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, vi } from 'vitest';
import { submittedJobs } from '../../deploy/sandbox/records.js';
import { HOOK_JAR_FILE } from '../../shared/package-files.js';
import { type Cluster, freshPath } from '../cluster/cluster.fixture.js';
import {
  detailOf,
  LIGHT,
  mapGate,
  messagesOf,
  ONE_MAP_AT_ONCE,
  PATIENTLY,
  startWorkload,
} from '../cluster/workload.fixture.js';
import { distCp as distCpCommand } from '../tools/distcp.fixture.js';
import { runTool } from '../tools/tool.fixture.js';
import { attemptsAsRun, describeSizes, expectRightOutput, expectTuned, succeeded } from './tuned-job.fixture.js';

const SMALL = { 'workload.maps': 2 };
const OUR_DAEMONS = ['nats', 'master', 'agent-1'];

async function runSmall(cluster: Cluster, properties: Record<string, string | number | boolean>) {
  const job = startWorkload(cluster, { ...SMALL, ...ONE_MAP_AT_ONCE, ...properties });
  const jobId = await succeeded(job);
  await expectRightOutput(cluster, job.output, SMALL);
  return jobId;
}

export async function jobClassLoader(cluster: Cluster) {
  const jobId = await runSmall(cluster, { 'mapreduce.job.classloader': true });
  for (const { log } of await attemptsAsRun(cluster, jobId)) expect(log).toContain('ApplicationClassLoader');
  return expectTuned(cluster, jobId);
}

export async function frameworkTarball(cluster: Cluster) {
  const jars = dirname(cluster.sandbox.env.HADOOP_EXAMPLES_JAR);
  const tarball = join(cluster.sandbox.directory, 'mapreduce.tar');
  await cluster.succeed(['tar', '-cf', tarball, '-C', jars, '.']);
  await cluster.succeed(['hadoop', 'fs', '-put', '-f', tarball, '/']);
  const jobId = await runSmall(cluster, {
    'mapreduce.application.framework.path': '/mapreduce.tar#framework',
    'mapreduce.application.classpath': '$PWD/framework/*',
  });
  for (const { id } of await cluster.containers(jobId)) {
    const classPath = /^export CLASSPATH=.*/m.exec(await cluster.containerLog(id, 'launch_container.sh'))![0];
    expect([classPath.includes('/framework/*'), classPath.includes(jars)]).toEqual([true, false]);
  }
  return expectTuned(cluster, jobId);
}

export async function distCp(cluster: Cluster) {
  const [source, target] = [await cluster.writeInput(['a'.repeat(1e6), 'b'.repeat(1e6)]), freshPath('copy')];
  const copy = await distCpCommand(['-m', '2', source, target], { ...LIGHT, ...ONE_MAP_AT_ONCE });
  const { jobId } = await runTool(cluster, copy, ['--no-knowledge']);
  expect(await cluster.checksums(target)).toEqual(await cluster.checksums(source));
  expect(messagesOf(await detailOf(cluster, jobId), 'runs-once')).toEqual([]);
  return `equal checksums; ${describeSizes(await attemptsAsRun(cluster, jobId))}`;
}

export async function launcherJob(cluster: Cluster) {
  const job = startWorkload(cluster, { ...SMALL, ...ONE_MAP_AT_ONCE }, { job: 'LauncherJob' });
  const launcherId = await succeeded(job);
  await expectRightOutput(cluster, job.output, SMALL);
  const attempts = await attemptsAsRun(cluster, launcherId);
  expect(attempts).toMatchObject([{ state: 'SUCCEEDED', grantedMb: 1024 }]);
  expect(messagesOf(await detailOf(cluster, launcherId), 'runs-once')).toHaveLength(1);
  const launched = submittedJobs(attempts[0]!.log);
  expect(launched).toHaveLength(1);
  return `the launcher ran once; its job had ${await expectTuned(cluster, launched[0]!)}`;
}

/** Leaves the cluster without our daemons. */
export async function uninstallInMidJob(cluster: Cluster) {
  // A second try finds them stopped.
  for (const name of OUR_DAEMONS) await cluster.sandbox.start(name);
  const jar = join(await mkdtemp(join(cluster.sandbox.directory, 'installed-')), 'mronline-hook.jar');
  await copyFile(HOOK_JAR_FILE, jar);
  const data = { 'workload.maps': 3, 'workload.records': 73_000 };
  const gate = await mapGate(cluster, '1');
  // It outlasts the master's last policy.
  const slowSecondMap = { ...gate.properties, 'workload.map.sleep.ms': 4000, 'workload.map.sleep.tasks': 1 };
  const job = startWorkload(cluster, { ...data, ...ONE_MAP_AT_ONCE, ...slowSecondMap }, { flags: ['--hook-jar', jar] });
  const jobId = await job.jobId();
  await vi.waitFor(async () => {
    expect((await detailOf(cluster, jobId)).attempts[1]!.ranWith).not.toEqual({});
  }, PATIENTLY);
  await rm(dirname(jar), { recursive: true });
  await Promise.all(OUR_DAEMONS.map((name) => cluster.sandbox.stop(name)));
  await rm(cluster.sandbox.nodes[0]!.agentDirectory, { recursive: true });
  await gate.open(1);

  await succeeded(job);
  await expectRightOutput(cluster, job.output, data);
  const attempts = await attemptsAsRun(cluster, jobId);
  expect(attempts.map(({ state }) => state)).toEqual(Array(4).fill('SUCCEEDED'));
  expect(attempts.map(({ grantedMb }) => grantedMb < 1024)).toEqual([false, true, false, false]);
  return `no attempt lost; ${describeSizes(attempts)}`;
}
