// Checks that a shrunk ApplicationMaster outlives a large job where YARN kills for memory. docs/measurements.md gives the method.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import type { Session } from '../../deploy/demo/commands.js';
import { freshOutput, timeRun } from '../../deploy/demo/timed-run.js';
import { applicationOf, getJson, readAllocation } from '../../deploy/sandbox/records.js';
import type { Sandbox } from '../../deploy/sandbox/sandbox.js';
import { wholeNumber } from '../../master/cli/flags.js';
import { defines } from '../../shared/defines.js';
import { jobOfContainer } from '../../shared/hadoop-ids.js';
import { TEST_JOBS_JAR } from '../../shared/package-files.js';
import { maximum } from '../../shared/statistics.js';
import { figureColumn, formatTable } from '../../shared/text.js';
import { containerPids } from '../faults/processes.fixture.js';
import { withSandbox } from './harness/sandbox.js';
import { runBenchmark } from './run-benchmark.js';

const REDUCERS = 10;
const LOOK_MS = 50;
const VISIT_MS = 30_000;
/** Its largest pages: every task, and every counter summed. */
const PAGES = ['mapreduce/tasks/JOB/m', 'mapreduce/jobcounters/JOB', 'ws/v1/mapreduce/jobs/JOB/tasks'];

const RESIZE_LINE = /^(\S+) ([\d:]+),(\d+) .*The ApplicationMaster goes from \d+ to (\d+) MB/gm;

const SITE = {
  'yarn.app.mapreduce.am.resource.mb': 6144,
  'yarn.app.mapreduce.am.command-opts': '-Xmx4915m',
  // Only so that a small machine gets through the containers.
  'yarn.resourcemanager.nodemanagers.heartbeat-interval-ms': 100,
};

const { tasks } = new Command('npm run bench:application-master --')
  .option('--tasks <count>', 'tasks in the job', wholeNumber(REDUCERS + 1, 1_000_000), 10_000)
  .parse()
  .opts<{ tasks: number }>();

async function visitPages({ urls }: Sandbox): Promise<number> {
  const { apps } = await getJson<{ apps?: { app?: { id: string }[] } }>(
    `${urls.resourceManager}/ws/v1/cluster/apps?states=RUNNING`,
  );
  const jobId = apps?.app?.[0]?.id.replace('application', 'job');
  if (!jobId) return 0;
  const served = PAGES.map(async (page) => {
    const reply = await fetch(`${urls.resourceManager}/proxy/${applicationOf(jobId)}/${page.replace('JOB', jobId)}`);
    await reply.arrayBuffer();
    return reply.ok;
  });
  return (await Promise.all(served)).filter(Boolean).length;
}

/** Its resident memory over time, for as long as the job runs. */
async function watch(sandbox: Sandbox, ended: AbortSignal) {
  const samples: { atMs: number; residentMb: number }[] = [];
  let pid;
  while (!ended.aborted) {
    pid ??= containerPids(sandbox, 'MRAppMaster').at(-1);
    const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
    const residentKb = /VmRSS:\s*(\d+)/.exec(status)?.[1];
    if (residentKb) samples.push({ atMs: Date.now(), residentMb: Number(residentKb) / 1024 });
    await sleep(pid ? LOOK_MS : 1000);
  }
  return samples;
}

async function keepVisiting(sandbox: Sandbox, ended: AbortSignal): Promise<number> {
  let pages = 0;
  while (await sleep(VISIT_MS, true, { signal: ended }).catch(() => false))
    pages += await visitPages(sandbox).catch(() => 0);
  return pages;
}

/** Each size that its container was given, from the hook's log. */
async function sizesOf({ nodes }: Sandbox, containerId: string) {
  const application = applicationOf(jobOfContainer(containerId)!);
  const log = await readFile(join(nodes[0]!.containerLogDirectory, application, containerId, 'syslog'), 'utf8');
  return Array.from(log.matchAll(RESIZE_LINE), ([, day, time, ms, sizeMb]) => ({
    sinceMs: Date.parse(`${day}T${time}.${ms}`),
    containerMb: Number(sizeMb),
  }));
}

async function check(session: Session): Promise<void> {
  const { sandbox } = session;
  const output = freshOutput();
  const job = defines({
    'workload.maps': tasks - REDUCERS,
    'mapreduce.job.reduces': REDUCERS,
    'mapreduce.map.memory.mb': 128,
    'mapreduce.reduce.memory.mb': 128,
  });
  const args = ['mronline.testjobs.ManyTasks', ...job, output];
  const ending = new AbortController();
  const [{ jobIds }, samples, pages] = await Promise.all([
    timeRun(
      { ...session, env: { HADOOP_CLASSPATH: TEST_JOBS_JAR } },
      { command: ['hadoop', 'jar', TEST_JOBS_JAR, ...args], output, runFlags: [] },
    ).finally(() => ending.abort()),
    watch(sandbox, ending.signal),
    keepVisiting(sandbox, ending.signal),
  ]);
  const { containers } = await readAllocation(sandbox, jobIds[0]!);
  const masters = containers.filter(({ id }) => id.endsWith('_000001'));
  const sizes = (await sizesOf(sandbox, masters[0]!.id)).map((size, at, all) => {
    const during = samples.filter(({ atMs }) => atMs >= size.sinceMs && atMs < (all[at + 1]?.sinceMs ?? Infinity));
    return {
      ...size,
      seconds: ((during.at(-1)?.atMs ?? size.sinceMs) - size.sinceMs) / 1000,
      peakMb: maximum(during.map(({ residentMb }) => residentMb)),
    };
  });
  console.log(
    `The job of ${tasks} tasks succeeded, with ${masters.length} ApplicationMaster, which served ${pages} large pages.`,
  );
  console.log(
    formatTable(sizes, [
      figureColumn('CONTAINER MB', ({ containerMb }) => containerMb),
      figureColumn('SECONDS', ({ seconds }) => Math.round(seconds)),
      figureColumn('PEAK MB', ({ peakMb }) => Math.round(peakMb)),
    ]),
  );
  if (masters.length > 1 || sizes.length === 0 || sizes.some(({ peakMb, containerMb }) => peakMb > containerMb))
    process.exitCode = 1;
}

await runBenchmark((signal) => withSandbox({ signal, nodeMemoryMb: 12_288, stepMb: 32, properties: SITE }, check));
