// The CPU time that observe mode adds to a job. Runs taken in turn differ by more than that, so a plain TeraSort and an
// observed one run side by side, where the machine's swings meet both. Needs a build. docs/benchmark.md has the figures.
import { mkdir, mkdtemp, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Command } from 'commander';
import { openProcfs } from '../../agent/sampler/procfs.js';
import type { Session } from '../../deploy/demo/commands.js';
import { withScratchSandbox } from '../../deploy/demo/scratch-sandbox.js';
import { findJavaHome } from '../../deploy/sandbox/downloads.js';
import type { Sandbox } from '../../deploy/sandbox/sandbox.js';
import { wholeNumber } from '../../master/cli/flags.js';
import { printNote } from '../../master/cli/output.js';
import { defines } from '../../shared/defines.js';
import { MronlineError } from '../../shared/errors.js';
import { median, sum } from '../../shared/statistics.js';
import { formatTable } from '../../shared/text.js';
import { FULL_SIZE, prepareJob } from './gains/jobs.js';
import { machineCpuSeconds, untilIdle } from './gains/machine.js';
import { runJob } from './gains/measure.js';
import { OUR_DAEMONS, warmUp } from './gains/rounds.js';
import { withRange } from './gains/series.js';
import { runBenchmark } from './run-benchmark.js';

/** The two jobs together do the work of the headline's one. */
const SIZE = { ...FULL_SIZE, maps: FULL_SIZE.maps / 2 };
/** Two ApplicationMasters, and two tasks of each job. */
const NODE_MEMORY_MB = 2 * 1536 + 4 * 1024;
/** Hadoop's own counter leaves out a JVM's start, which is where the hook loads. */
const TIMED_JAVA = `#!/bin/bash
TIMEFORMAT='%U %S'
{ time "\${0%/*}/real-java" "$@" 2>&3; } 3>&2 2>>"\${0%/*}/../cpu-seconds"
`;

const { pairs } = new Command('npx tsx test/bench/observe-cost.ts')
  .option('--pairs <count>', 'pairs of jobs', wholeNumber(1, 100), 3)
  .parse()
  .opts<{ pairs: number }>();

/** A JAVA_HOME that notes the CPU time of each JVM started from it. */
async function timedJavaHome(sandbox: Sandbox): Promise<string> {
  const home = await mkdtemp(join(sandbox.directory, 'tmp', 'java-'));
  await mkdir(join(home, 'bin'));
  await symlink(join(await findJavaHome(), 'bin', 'java'), join(home, 'bin', 'real-java'));
  await writeFile(join(home, 'bin', 'java'), TIMED_JAVA, { mode: 0o700 });
  return home;
}

async function cpuSecondsIn(javaHome: string): Promise<number> {
  return sum((await readFile(join(javaHome, 'cpu-seconds'), 'utf8')).trim().split(/\s+/).map(Number));
}

function daemonsCpuSeconds(sandbox: Sandbox): number {
  const procfs = openProcfs('/proc');
  const ours = sandbox.status().filter(({ name }) => OUR_DAEMONS.includes(name));
  return sum(ours.map(({ pid }) => procfs.stat(pid!)!.cpuMs)) / 1000;
}

async function runTimed(session: Session, runFlags?: string[]) {
  const [tasksHome, masterHome] = [await timedJavaHome(session.sandbox), await timedJavaHome(session.sandbox)];
  const options = defines({
    'mapreduce.map.env.JAVA_HOME': tasksHome,
    'mapreduce.reduce.env.JAVA_HOME': tasksHome,
    'yarn.app.mapreduce.am.env.JAVA_HOME': masterHome,
    'mapreduce.map.speculative': false,
    'mapreduce.reduce.speculative': false,
  });
  const readFigures = await runJob(session, 'terasort', SIZE, { options, runFlags });
  return async () => {
    const { jobIds, unsuccessfulAttempts } = await readFigures();
    if (unsuccessfulAttempts > 0)
      throw new MronlineError('failed', `${jobIds[0]} lost an attempt, so it did more work.`);
    return { tasksSeconds: await cpuSecondsIn(tasksHome), masterSeconds: await cpuSecondsIn(masterHome) };
  };
}

/** Each part's added CPU time, as a share of what the machine spent on one job. */
async function runPair(session: Session) {
  await untilIdle(session.signal);
  const [machineBeforeSeconds, daemonsBeforeSeconds] = [machineCpuSeconds(), daemonsCpuSeconds(session.sandbox)];
  const [readPlain, readObserved] = await Promise.all([runTimed(session), runTimed(session, ['--mode', 'observe'])]);
  const machineSeconds = machineCpuSeconds() - machineBeforeSeconds;
  const daemons = (daemonsCpuSeconds(session.sandbox) - daemonsBeforeSeconds) / machineSeconds;
  await untilIdle(session.signal);
  const [plain, observed] = [await readPlain(), await readObserved()];
  printNote(`CPU seconds: ${JSON.stringify({ plain, observed, machineSeconds })}`);
  const tasks = (observed.tasksSeconds - plain.tasksSeconds) / (machineSeconds / 2);
  const master = (observed.masterSeconds - plain.masterSeconds) / (machineSeconds / 2);
  return { Tasks: tasks, ApplicationMaster: master, 'Our daemons': daemons, All: tasks + master + daemons };
}

await runBenchmark((signal) =>
  withScratchSandbox({ scheduler: 'fair', nodeMemoryMb: NODE_MEMORY_MB, report: printNote, signal }, async (outer) => {
    const session = { ...outer, report: undefined };
    await warmUp(session);
    await prepareJob(session, 'terasort', SIZE);
    const shares: Record<string, number>[] = [];
    while (shares.length < pairs) shares.push(await runPair(session));
    const describe = (part: string) => {
      const values = shares.map((pair) => pair[part]!);
      return withRange(median(values), values, (share) => `${(100 * share).toFixed(1)}%`);
    };
    console.log(
      formatTable(Object.keys(shares[0]!), [
        { title: 'Observe mode', cell: (part) => part },
        { title: 'Added CPU time: median (range)', cell: describe },
      ]),
    );
  }),
);
