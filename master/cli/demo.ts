import type { Command } from 'commander';
import type { Session } from '../../deploy/demo/commands.js';
import { measurementOf } from '../../deploy/demo/measurement.js';
import { describeComparison, describeDecisions } from '../../deploy/demo/report.js';
import { withScratchSandbox } from '../../deploy/demo/scratch-sandbox.js';
import { readRun, sameOutput, timeRun } from '../../deploy/demo/timed-run.js';
import {
  describeWorkload,
  removeFromHdfs,
  requestFor,
  type Workload,
  writeSortInput,
} from '../../deploy/demo/workloads.js';
import { interruptible } from '../../shared/command/interrupt.js';
import { wholeNumber } from './flags.js';
import { printNote, printResult } from './output.js';

interface Flags {
  maps: number;
  mapSize: number;
  json?: boolean;
}

async function demo(session: Session, { maps, mapSize, json }: Flags): Promise<void> {
  const workload: Workload = { name: 'terasort', maps, mapMb: mapSize, reducers: 2 };
  const title = describeWorkload(workload);
  const measure = async (runFlags?: string[]) => {
    const timed = await timeRun(session, requestFor(session.sandbox, workload, runFlags));
    return measurementOf(await readRun(session.sandbox, timed));
  };
  await writeSortInput(session, workload);
  printNote(`Running ${title} with Hadoop's defaults`);
  const untuned = await measure();
  await removeFromHdfs(session.sandbox, untuned.output);
  printNote('Running the same command under "mronline run"');
  const tuned = await measure([]);

  const outputsEqual = sameOutput(untuned, tuned);
  printResult({ workload, untuned, tuned, outputsEqual }, json, () =>
    [`\n${title}, one run each`, describeComparison(untuned, tuned), describeDecisions(tuned)].join('\n\n'),
  );
  if (!outputsEqual) process.exitCode = 1;
}

export function register(program: Command): void {
  program
    .command('demo')
    .description('compare an untuned and a tuned TeraSort on a sandbox')
    .option('--maps <count>', 'how many maps', wholeNumber(1, 1000), 10)
    .option('--map-size <mb>', "each map's input", wholeNumber(1, 1024), 128)
    .option('--json', 'print JSON')
    .action((flags: Flags) =>
      interruptible((signal) => withScratchSandbox({ report: printNote, signal }, (session) => demo(session, flags))),
    );
}
