import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { defines } from '../../shared/defines.js';
import { TEST_JOBS_JAR } from '../../shared/package-files.js';
import { type Cluster, freshPath, sharedCluster, tuned } from './cluster.fixture.js';
import { LIGHT, ONE_MAP_AT_ONCE } from './workload.fixture.js';

const OWN_MB = 1536;

/** Runs a job tuned, and again without mronline on its export, which comes after the job's own options. */
async function rerunOnExport(cluster: Cluster, job: string, properties: object, format: 'flags' | 'conf') {
  const own = { ...LIGHT, 'mapreduce.map.memory.mb': OWN_MB, 'workload.maps': 3, ...properties };
  const command = ['hadoop', 'jar', TEST_JOBS_JAR, `mronline.testjobs.${job}`, ...defines(own)];
  const [first, second] = [freshPath('tuned'), freshPath('exported')];
  const { jobId } = await cluster.succeed(tuned([...command, ...defines(ONE_MAP_AT_ONCE), first], ['--no-knowledge']));
  const exported = await cluster.succeed(['mronline', 'job', jobId, '--export', format]);

  const file = join(cluster.sandbox.directory, `${jobId}.xml`);
  if (format === 'conf') await writeFile(file, exported.stdout);
  // A file cannot override -D, so there the job's own size is left out.
  const kept = command.filter((word) => format === 'flags' || !word.includes('mapreduce.map.memory.mb'));
  const pasted = format === 'flags' ? exported.stdout : `-conf ${file}`;
  const plain = await cluster.succeed(['sh', '-c', `"$@" ${pasted} ${second}`, 'sh', ...kept]);

  expect((await cluster.attempts(plain.jobId)).filter(({ state }) => state !== 'SUCCEEDED')).toEqual([]);
  const [, map] = await cluster.containers(plain.jobId);
  expect(map!.memoryMb, exported.output).toBeLessThan(OWN_MB);
  expect(await cluster.containerLog(map!.id, 'stderr')).toMatch(/Picked up _JAVA_OPTIONS: -Xmx\d+m .*UseSerialGC/);
  expect(await cluster.checksums(second)).toEqual(await cluster.checksums(first));
  return second;
}

test.concurrent('a job keeps its time zone on its export', async () => {
  const cluster = await sharedCluster();
  const options = { 'mapreduce.map.java.opts': `${LIGHT['mapreduce.map.java.opts']} -Duser.timezone=Asia/Tokyo` };
  const output = await rerunOnExport(cluster, 'DayTotals', options, 'flags');
  expect(await cluster.readOutput(output)).toBe('1970-01-01\t45\n1970-01-02\t27\n');
});

test.concurrent('maps that hold 500 MB, and get their JVM options from code, fit in their export', async () => {
  const heavy = {
    'workload.java.opts': `${LIGHT['mapreduce.map.java.opts']} -Xmx1200m`,
    'workload.reduces': 0,
    'workload.map.heap.mb': 500,
    // Long enough for the NodeManager to check them.
    'workload.map.sleep.ms': 3000,
  };
  await rerunOnExport(await sharedCluster(), 'Workload', heavy, 'conf');
});
