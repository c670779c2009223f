import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { endProcesses, findProcesses } from '../../deploy/sandbox/processes.js';
import { spilledOnce } from '../../deploy/sandbox/records.js';
import { attachSandbox } from '../../deploy/sandbox/sandbox.js';
import { defines } from '../../shared/defines.js';
import { CLI_FILE } from '../../shared/package-files.js';
import { Cluster, freshPath, sharedCluster } from './cluster.fixture.js';
import { PATIENTLY } from './workload.fixture.js';

async function emptyDirectory() {
  const directory = await mkdtemp(join(tmpdir(), 'mronline-test-'));
  onTestFinished(async () => {
    await endProcesses(directory, 'SIGKILL');
    await rm(directory, { recursive: true });
  });
  return directory;
}

function sandbox(directory: string, ...args: string[]) {
  return execa(process.execPath, [CLI_FILE, 'sandbox', ...args, '--directory', directory], { reject: false });
}

/** Goes by working directory, not by the mark that the sandbox itself relies on. */
function commandsRunningIn(directory: string): string[] {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8');
      return command !== '' && readlinkSync(`/proc/${pid}/cwd`).startsWith(directory) ? [command] : [];
    } catch {
      return [];
    }
  });
}

test('an untuned job runs with stock sizes, and Hadoop keeps its records', async () => {
  const cluster = await sharedCluster();
  const input = await cluster.writeInput(['to be or not to be\n']);
  const output = freshPath('counts');

  const { jobId } = await cluster.succeed(cluster.example('wordcount', input, output));

  expect(await cluster.readOutput(output)).toBe('be\t2\nnot\t1\nor\t1\nto\t2\n');
  expect(await cluster.job(jobId)).toMatchObject({ state: 'SUCCEEDED', uberized: false });
  expect(await cluster.counters(jobId)).toMatchObject({ MAP_OUTPUT_RECORDS: 6, DATA_LOCAL_MAPS: 1 });
  const [map] = await cluster.attempts(jobId);
  expect(spilledOnce(map!.counters)).toBe(true);
  expect(await cluster.containerLog(map!.assignedContainerId!)).toContain('mapreduce.task.io.sort.mb: 100');
  const containers = await cluster.containers(jobId);
  expect(containers.slice(0, 3).map(({ memoryMb }) => memoryMb)).toEqual([1536, 1024, 1024]);
});

test('status names a dead daemon, and down ends a running job with its containers', async () => {
  const directory = await emptyDirectory();
  expect((await sandbox(directory, 'up', '--hadoop-only', '--scheduler', 'fair')).exitCode).toBe(0);
  expect(await sandbox(directory, 'up')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('already') });
  const cluster = new Cluster(await attachSandbox(directory));
  const properties = defines({
    'mapreduce.job.maps': 1,
    'mapreduce.map.memory.mb': 300,
    'mapreduce.map.cpu.vcores': 2,
  });
  const paths = ['-input', await cluster.writeInput(['line\n']), '-output', freshPath('never')];
  const job = cluster.start(cluster.streaming(...properties, ...paths, '-mapper', 'sleep 600', '-numReduceTasks', '0'));
  onTestFinished(() => void job.kill('SIGKILL'));
  await vi.waitFor(() => expect(commandsRunningIn(directory).join()).toContain('sleep\x00600'), PATIENTLY);
  // 300 MB is rounded up to three steps of 128, and the Fair Scheduler grants vcores.
  expect((await cluster.containers(await job.jobId()))[1]).toMatchObject({ memoryMb: 384, vcores: 2 });

  await sandbox(directory, 'stop', 'nodemanager-1', '--kill');
  const status = await sandbox(directory, 'status');
  expect(status.exitCode).toBe(1);
  expect(status.stderr).toContain(`nodemanager-1 is not running. Its log is ${directory}/logs/nodemanager-1.log`);

  expect((await sandbox(directory, 'down')).exitCode).toBe(0);
  await vi.waitFor(() => expect(commandsRunningIn(directory)).toEqual([]), PATIENTLY);
});

test('Ctrl-C during up leaves no process', async () => {
  const directory = await emptyDirectory();
  const up = sandbox(directory, 'up');
  await vi.waitFor(() => expect(commandsRunningIn(directory).join()).toContain('NodeManager'), PATIENTLY);

  up.kill('SIGINT');

  expect((await up).exitCode).toBe(130);
  expect(commandsRunningIn(directory)).toEqual([]);
});

test('a daemon that dies during up is named with its log, and the others are ended', async () => {
  const directory = await emptyDirectory();
  const up = sandbox(directory, 'up');
  const victim = await vi.waitUntil(() => findProcesses(directory).find(({ name }) => name === 'datanode'), PATIENTLY);

  process.kill(victim.pid, 'SIGKILL');

  const { exitCode, stderr } = await up;
  expect(exitCode).toBe(1);
  expect(stderr).toContain(`datanode died (SIGKILL). Its log is ${directory}/logs/datanode.log`);
  expect(existsSync(`${directory}/logs/datanode.log`)).toBe(true);
  expect(commandsRunningIn(directory)).toEqual([]);
});

test("up refuses a directory with someone's files in it", async () => {
  const directory = await emptyDirectory();
  await writeFile(join(directory, 'notes.txt'), 'mine');

  expect(await sandbox(directory, 'up')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(directory) });
  expect(readdirSync(directory)).toEqual(['notes.txt']);
});
