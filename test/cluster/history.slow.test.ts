import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { advisedSettings, diagnose, diagnoseError } from '../../master/offline/history/diagnose.js';
import { jobsIn, REAL_HISTORIES } from '../../master/offline/history/history.fixture.js';
import { defines } from '../../shared/defines.js';
import { TEST_JOBS_JAR } from '../../shared/package-files.js';
import { type Cluster, freshPath, sharedCluster } from './cluster.fixture.js';

/** Prints what Hadoop's own parser finds in each file: a line for the job and one for each attempt. */
const REFERENCE_READER = `
import org.apache.hadoop.fs.*;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser;

class Reference {
  public static void main(String[] files) throws Exception {
    for (String file : files) {
      FileSystem local = FileSystem.getLocal(new org.apache.hadoop.conf.Configuration());
      JobHistoryParser.JobInfo job;
      try {
        job = new JobHistoryParser(local, new Path(new java.io.File(file).toURI())).parse();
      } catch (org.apache.avro.AvroTypeException refusal) {
        System.out.println("refused " + file);
        continue;
      }
      System.out.println(job.getJobId() + " " + job.getJobStatus() + " " + job.getTotalMaps() + " " + job.getTotalReduces());
      for (var task : job.getAllTasks().values()) {
        for (var attempt : task.getAllTaskAttempts().values()) {
          boolean succeeded = "SUCCEEDED".equals(attempt.getTaskStatus());
          System.out.println(attempt.getAttemptId() + " " + attempt.getTaskStatus() + " " + attempt.getStartTime() + " "
              + (succeeded ? attempt.getFinishTime() + " " + attempt.getCounters().findCounter(TaskCounter.SPILLED_RECORDS).getValue() : "-"));
        }
      }
    }
  }
}`;

let cluster: Cluster;
let scratch: string;

beforeAll(async () => {
  cluster = await sharedCluster();
  scratch = await mkdtemp(join(tmpdir(), 'mronline-history-'));
});
afterAll(() => rm(scratch, { recursive: true }));

async function runWorkload(properties: Record<string, string | number>) {
  const all = {
    'workload.maps': 1,
    'workload.reduces': 0,
    'mapreduce.map.maxattempts': 1,
    'mapreduce.reduce.maxattempts': 1,
    'yarn.app.mapreduce.am.command-opts': '-Xmx400m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
    ...properties,
  };
  return cluster.run(['hadoop', 'jar', TEST_JOBS_JAR, 'mronline.testjobs.Workload', ...defines(all), freshPath('out')]);
}

async function fromServer(jobId: string) {
  await cluster.job(jobId);
  const [job] = await jobsIn(`${cluster.sandbox.urls.historyServer}/jobhistory/job/${jobId}`);
  return job!;
}

describe('reading', () => {
  it.skipIf(!existsSync(REAL_HISTORIES))("agrees with Hadoop's JobHistoryParser on others' histories", async () => {
    const jobs = await jobsIn(REAL_HISTORIES);
    const source = join(scratch, 'Reference.java');
    await writeFile(source, REFERENCE_READER);
    const { stdout: classpath } = await cluster.succeed(['hadoop', 'classpath']);
    const { stdout } = await cluster.succeed([
      'java',
      '-cp',
      classpath.trim(),
      source,
      ...jobs.map((job) => job.source),
    ]);

    // Hadoop refuses one file, whose submission lacks a queue.
    const compared = jobs.filter(({ source }) => !stdout.includes(`refused ${source}`));
    const ours = compared.flatMap((job) => [
      `${job.id} ${job.state} ${job.maps} ${job.reduces}`,
      ...job.attempts.map(({ id, state, startMs, finishMs, counters }) => {
        const end = state === 'SUCCEEDED' ? `${finishMs} ${counters.SPILLED_RECORDS ?? 0}` : '-';
        return `${id} ${state} ${startMs} ${end}`;
      }),
    ]);
    expect([jobs.length, compared.length]).toEqual([12, 11]);
    expect(ours.sort()).toEqual(
      stdout
        .split('\n')
        .filter((line) => /^(job|attempt)_/.test(line))
        .sort(),
    );
  });

  it('gets the same job from the history server as from its files', async () => {
    const { jobId } = await runWorkload({ 'workload.reduces': 1 });
    const served = await fromServer(jobId);
    const history = '/tmp/hadoop-yarn/staging/history';
    const folders = `{${history}/done/*/*/*/*,${history}/done_intermediate/*}`;
    const copies = await mkdtemp(join(scratch, 'copies-'));
    await cluster.succeed(['hadoop', 'fs', '-get', `${folders}/${jobId}*`, copies]);
    const [filed] = await jobsIn(copies);

    // The server does not tell when a map had read its input.
    const attempts = filed!.attempts.map((attempt) => ({ ...attempt, mapFinishMs: undefined }));
    expect(served).toEqual({ ...filed, attempts, source: served.source });
    expect(served.attempts.map(({ counters }) => counters.SPILLED_RECORDS)).toEqual([1000, 1000]);
    expect(diagnose(served).filter(({ severity }) => severity === 'error')).toEqual([]);

    const options = { finishedSinceMs: served.finishMs, pageSize: 1 };
    const listed = await jobsIn(cluster.sandbox.urls.historyServer, { ...options, isKnown: (id) => id !== jobId });
    expect(listed.map(({ id }) => id)).toEqual([jobId]);
  });
});

describe.concurrent('a real failure', () => {
  const map = (containerMb: number, javaOptions: string) => ({
    'mapreduce.map.memory.mb': containerMb,
    'mapreduce.map.java.opts': javaOptions,
  });

  it.each([
    ['heap', { ...map(512, '-Xmx128m'), 'workload.map.heap.mb': 150 }],
    ['off-heap', { ...map(512, '-Xmx128m'), 'workload.map.offheap.mb': 420, 'workload.map.sleep.ms': 6000 }],
    ['sort-buffer', { ...map(512, '-Xmx128m'), 'workload.reduces': 1, 'mapreduce.task.io.sort.mb': 200 }],
    [
      'shuffle',
      {
        'workload.maps': 2,
        'workload.reduces': 1,
        'workload.records': 500,
        'workload.value.bytes': 100_000,
        'mapreduce.reduce.memory.mb': 512,
        'mapreduce.reduce.java.opts': '-Xmx96m',
        'mapreduce.reduce.shuffle.input.buffer.percent': 1,
        'mapreduce.reduce.shuffle.memory.limit.percent': 0.9,
        'mapreduce.reduce.shuffle.merge.percent': 0.99,
      },
    ],
    ['request-too-large', { 'mapreduce.map.memory.mb': 65_536 }],
  ])('of %s is named, and the advice cures it', async (cause, properties) => {
    const failed = await runWorkload(properties);
    const findings = diagnose(await fromServer(failed.jobId));
    expect(findings[0], failed.output).toMatchObject({ rule: `failure-${cause}`, severity: 'error' });

    const cured = await runWorkload({ ...properties, ...advisedSettings(findings) });
    expect(cured.exitCode, cured.output).toBe(0);
  });

  it("of a streaming task's child process is named, and the advice cures it", async () => {
    const input = await cluster.writeInput(['a\n']);
    const script = join(cluster.sandbox.directory, `hold-${Date.now()}.cjs`);
    const hold = 'globalThis.held = Buffer.alloc(450 * 2 ** 20, 1);';
    await writeFile(script, `${hold} setTimeout(() => process.stdin.pipe(process.stdout), 7000);`);
    const stream = (properties: Record<string, string | number>) => {
      const once = { 'mapreduce.map.maxattempts': 1, 'mapreduce.job.maps': 1, 'mapreduce.job.reduces': 0 };
      const job = ['-mapper', `${process.execPath} ${script}`, '-input', input, '-output', freshPath('out')];
      return cluster.run(cluster.streaming(...defines({ ...once, ...map(512, '-Xmx128m'), ...properties }), ...job));
    };
    const failed = await stream({});
    const findings = diagnose(await fromServer(failed.jobId));
    expect(findings[0], failed.output).toMatchObject({
      rule: 'failure-off-heap',
      advice: expect.stringContaining('task started held'),
    });
    const cured = await stream(advisedSettings(findings));
    expect(cured.exitCode, cured.output).toBe(0);
  });

  it('of the ApplicationMaster is explained from what the client printed', async () => {
    const { output } = await runWorkload({
      'mapreduce.am.max-attempts': 1,
      'yarn.app.mapreduce.am.resource.mb': 256,
      'yarn.app.mapreduce.am.command-opts': '-Xmx400m -Xms400m -XX:+AlwaysPreTouch',
    });
    const [finding] = diagnoseError(output);
    expect(finding, output).toMatchObject({
      rule: 'failure-off-heap',
      message: expect.stringContaining('ApplicationMaster'),
    });
    expect(Number(finding!.settings['yarn.app.mapreduce.am.resource.mb'])).toBeGreaterThan(400);
  });
});
