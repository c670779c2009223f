// The CPU time and memory that observe mode, or the lack of one knob, adds to a job. Runs in turn differ by more than that,
// so a pair runs at the same time, where the machine's swings meet both. Needs a build. docs/measurements.md has the figures.
import { randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { openProcfs } from '../../agent/sampler/procfs.js';
import type { Session } from '../../deploy/demo/commands.js';
import { sameOutput } from '../../deploy/demo/timed-run.js';
import { removeFromHdfs } from '../../deploy/demo/workloads.js';
import type { Sandbox } from '../../deploy/sandbox/sandbox.js';
import { wholeNumber } from '../../master/cli/flags.js';
import { printNote } from '../../master/cli/output.js';
import { STOCK_AM_MB } from '../../shared/application-master.js';
import { DEFAULT_SETTINGS } from '../../shared/catalogue.js';
import { defines } from '../../shared/defines.js';
import { MronlineError } from '../../shared/errors.js';
import { sum } from '../../shared/statistics.js';
import { formatTable } from '../../shared/text.js';
import { NO_SPECULATION } from '../cluster/cluster.fixture.js';
import { pinned } from './gains/arms.js';
import { FULL_SIZE, JOB_NAMES, type JobName, prepareJob, requestOf } from './gains/jobs.js';
import { OUR_DAEMONS, warmUp } from './gains/rounds.js';
import { machineCpuSeconds, untilIdle } from './harness/machine.js';
import { runNowReadLater } from './harness/measure.js';
import { withRange } from './harness/ratios.js';
import { withSandbox } from './harness/sandbox.js';
import { runBenchmark } from './run-benchmark.js';

/** Two jobs, with two tasks each. */
const NODE_MEMORY_MB = 2 * (STOCK_AM_MB + 2 * DEFAULT_SETTINGS.containerMb);
/**
 * Hadoop's own counter leaves out a JVM's start, where the hook and a class archive load, and the writing of that archive.
 * The NodeManager's scripts read this too and would count it all again, so it acts only in the container's `bash -c`.
 */
const TIMING_SCRIPT = `[ -z "$BASH_EXECUTION_STRING" ] || trap "times >>'$BASH_ENV.times'" EXIT\nunset BASH_ENV\n`;

/** The flags of `mronline run`. `first-run` runs against itself, which shows the noise. */
const ARMS = {
  observe: ['--mode', 'observe'],
  'first-run': [],
  'no-class-archive': ['--no-class-archive'],
  'no-prefix-sort': ['--no-prefix-sort'],
  'no-compiler': pinned('compiler'),
  'no-collector': pinned('young.mb', 'collector'),
};
type ArmName = keyof typeof ARMS;
const ARM_CHOICES = Object.keys(ARMS);
const flags = new Command('npx tsx test/bench/side-by-side.ts')
  .addOption(new Option('--arm <names...>', 'only these').choices(ARM_CHOICES).default(ARM_CHOICES))
  .addOption(new Option('--workload <name>', 'the job').choices(JOB_NAMES).default('terasort'))
  .option('--pairs <count>', 'pairs for each arm', wholeNumber(1, 100), 3)
  .option('--maps <count>', 'maps in each job', wholeNumber(1, 1000), FULL_SIZE.maps)
  .parse()
  .opts<{ arm: ArmName[]; workload: JobName; pairs: number; maps: number }>();
const size = { ...FULL_SIZE, maps: flags.maps };

async function writeTimingScript(sandbox: Sandbox): Promise<string> {
  const file = join(sandbox.directory, 'tmp', randomUUID());
  await writeFile(file, TIMING_SCRIPT);
  return file;
}

async function cpuSecondsUnder(script: string): Promise<number> {
  const times = (await readFile(`${script}.times`, 'utf8')).matchAll(/(\d+)m([\d.]+)s/g);
  return sum([...times].map(([, minutes, seconds]) => 60 * Number(minutes) + Number(seconds)));
}

function daemonsCpuSeconds(sandbox: Sandbox): number {
  const procfs = openProcfs('/proc');
  const ours = sandbox.status().filter(({ name }) => OUR_DAEMONS.includes(name));
  return sum(ours.map(({ pid }) => procfs.stat(pid!)!.cpuMs)) / 1000;
}

async function runTimed(session: Session, arm: ArmName | 'defaults') {
  const { sandbox } = session;
  const [tasksScript, applicationMasterScript] = [await writeTimingScript(sandbox), await writeTimingScript(sandbox)];
  const options = defines({
    'mapreduce.map.env.BASH_ENV': tasksScript,
    'mapreduce.reduce.env.BASH_ENV': tasksScript,
    'yarn.app.mapreduce.am.env.BASH_ENV': applicationMasterScript,
  });
  // Under a name that no earlier run has had, nothing is remembered.
  const runFlags = arm === 'defaults' ? undefined : ['--name', randomUUID(), ...ARMS[arm]];
  const read = await runNowReadLater(session, requestOf(sandbox, flags.workload, size, { runFlags, options }));
  return async () => {
    const { jobs, output, unsuccessfulAttempts, checksums, taskGbSeconds } = await read();
    await removeFromHdfs(sandbox, output);
    if (unsuccessfulAttempts > 0)
      throw new MronlineError('failed', `${jobs[0]?.id} lost an attempt, so it did more work.`);
    const tasksSeconds = await cpuSecondsUnder(tasksScript);
    const applicationMasterSeconds = await cpuSecondsUnder(applicationMasterScript);
    const residentBytes = sum(jobs.map(({ counters }) => counters.PHYSICAL_MEMORY_BYTES ?? 0));
    return { checksums, residentBytes, taskGbSeconds, cpu: { tasksSeconds, applicationMasterSeconds } };
  };
}

/** What the arm adds in each place. CPU time is a share of what the machine spent on one job. */
async function runPair(session: Session, arm: ArmName) {
  const baseline = arm === 'observe' ? 'defaults' : 'first-run';
  await untilIdle(session.signal);
  const [machineBeforeSeconds, daemonsBeforeSeconds] = [machineCpuSeconds(), daemonsCpuSeconds(session.sandbox)];
  const [readBase, readArm] = await Promise.all([runTimed(session, baseline), runTimed(session, arm)]);
  const machineSeconds = machineCpuSeconds() - machineBeforeSeconds;
  // Spread over both jobs, as a lone job would keep the daemons for half as long. If tasks drive their cost, it is twice this.
  const daemonsShare = (daemonsCpuSeconds(session.sandbox) - daemonsBeforeSeconds) / machineSeconds;
  await untilIdle(session.signal);
  const [base, run] = [await readBase(), await readArm()];
  if (!sameOutput(base, run)) throw new MronlineError('failed', `The outputs of ${arm} and ${baseline} differ.`);
  const tasks = (run.cpu.tasksSeconds - base.cpu.tasksSeconds) / (machineSeconds / 2);
  const applicationMaster =
    (run.cpu.applicationMasterSeconds - base.cpu.applicationMasterSeconds) / (machineSeconds / 2);
  // A tuned baseline needs the daemons too.
  const daemons = baseline === 'defaults' ? daemonsShare : 0;
  const [resident, reserved] = [run.residentBytes / base.residentBytes - 1, run.taskGbSeconds / base.taskGbSeconds - 1];
  const pair = { arm, tasks, applicationMaster, daemons, all: tasks + applicationMaster + daemons, resident, reserved };
  printNote(JSON.stringify(pair));
  return pair;
}

type Pair = Awaited<ReturnType<typeof runPair>>;

function describePairs(pairs: Pair[]): string {
  const column = (title: string, place: Exclude<keyof Pair, 'arm'>) => ({
    title,
    cell: (arm: ArmName) => {
      const shares = pairs.filter((pair) => pair.arm === arm).map((pair) => pair[place]);
      return withRange(shares, (share) => `${(100 * share).toFixed(1)}%`);
    },
  });
  return formatTable(flags.arm, [
    { title: 'Added by', cell: (arm) => arm },
    column("Tasks' CPU", 'tasks'),
    column('ApplicationMaster', 'applicationMaster'),
    column('Our daemons', 'daemons'),
    column('All CPU', 'all'),
    column("Tasks' resident memory", 'resident'),
    column("Tasks' GB-seconds", 'reserved'),
  ]);
}

await runBenchmark((signal) =>
  withSandbox(
    { scheduler: 'fair', nodeMemoryMb: NODE_MEMORY_MB, properties: NO_SPECULATION, signal },
    async (outer) => {
      const session = { ...outer, report: undefined };
      await warmUp(session);
      await prepareJob(session, flags.workload, size);
      const pairs: Pair[] = [];
      for (let round = 0; round < flags.pairs; round++) {
        for (const arm of flags.arm) pairs.push(await runPair(session, arm));
      }
      console.log(describePairs(pairs));
    },
  ),
);
