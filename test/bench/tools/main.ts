// What the tasks of Hive, Pig and other tools reserve, tuned with no flag and untuned. docs/measurements.md has the method.
import { isDeepStrictEqual } from 'node:util';
import { Command, Option } from 'commander';
import type { Session } from '../../../deploy/demo/commands.js';
import type { CommandLine } from '../../../deploy/sandbox/daemons.js';
import { wholeNumber } from '../../../master/cli/flags.js';
import { printNote } from '../../../master/cli/output.js';
import { MronlineError } from '../../../shared/errors.js';
import { sum } from '../../../shared/statistics.js';
import { formatTable } from '../../../shared/text.js';
import { Cluster, freshPath } from '../../cluster/cluster.fixture.js';
import { rowGroupsOf } from '../../tools/parquet.fixture.js';
import type { ToolCommand } from '../../tools/tool.fixture.js';
import { type MeasuredRun, measure } from '../harness/measure.js';
import { describeRatio, PAIR_ARMS, type Pair } from '../harness/ratios.js';
import { runInTurn } from '../harness/rounds.js';
import { withSandbox } from '../harness/sandbox.js';
import { runBenchmark } from '../run-benchmark.js';
import { prepareTools, TOOL_NAMES, type ToolName } from './jobs.js';

const NODE_MEMORY_MB = 14_336;
const ENFORCEMENT = ['off', 'on'];

const flags = new Command('npm run bench:tools --')
  .addOption(new Option('--tool <names...>', 'only these').choices(TOOL_NAMES).default(TOOL_NAMES))
  .addOption(new Option('--enforcement <states...>', 'of memory limits').choices(ENFORCEMENT).default(ENFORCEMENT))
  .option('--pairs <count>', 'interleaved pairs for each tool', wholeNumber(1, 100), 3)
  .parse()
  .opts<{ tool: ToolName[]; enforcement: string[]; pairs: number }>();

type Tool = (output: string) => Promise<ToolCommand>;
type ToolRun = MeasuredRun & { written: object };

async function runArm(session: Session, name: ToolName, tool: Tool, arm: keyof Pair<ToolRun>): Promise<ToolRun> {
  const cluster = new Cluster(session.sandbox);
  const output = freshPath(name);
  const { command, env } = await tool(output);
  const request = { command: command as CommandLine, output, runFlags: arm === 'tuned' ? [] : undefined };
  const run = await measure({ ...session, env, report: undefined }, request);
  const details = run.jobs.flatMap(({ detail }) => detail ?? []);
  for (const { notResized } of details) if (notResized) printNote(notResized);
  // Every tuned run is then a first run.
  for (const id of new Set(details.map(({ recurringId = '' }) => recurringId)))
    await cluster.succeed(['mronline', 'knowledge', 'forget', id]);
  printNote(`${name}, ${arm}: ${Math.round(run.taskGbSeconds)} GB-seconds in ${Math.round(run.commandMs / 1000)} s`);
  // Parquet sizes its row groups from the heap, so they are what tuning could change.
  return { ...run, written: name === 'parquet' ? await rowGroupsOf(cluster, output) : run.checksums };
}

const wroteTheSame = (pairs: Pair<ToolRun>[]) =>
  pairs.every(({ baseline, tuned }) => isDeepStrictEqual(baseline.written, tuned.written));

const lostAttempts = (pairs: Pair<ToolRun>[]) =>
  PAIR_ARMS.map((arm) => sum(pairs.map((pair) => pair[arm].unsuccessfulAttempts))).join(' > ');

await runBenchmark(async (signal) => {
  const rows: { name: ToolName; enforcement: string; pairs: Pair<ToolRun>[] }[] = [];
  for (const enforcement of flags.enforcement) {
    const node = { memoryEnforcement: enforcement === 'on', nodeMemoryMb: NODE_MEMORY_MB };
    await withSandbox({ ...node, signal }, async (session) => {
      const tools = await prepareTools(new Cluster(session.sandbox));
      // A sandbox's first job meets cold daemons, so it does not count.
      await runArm(session, 'distcp', tools.distcp, 'baseline');
      for (const name of flags.tool) {
        const pairs = [];
        for (let number = 1; number <= flags.pairs; number++)
          pairs.push(await runInTurn(PAIR_ARMS, number, (arm) => runArm(session, name, tools[name], arm)));
        rows.push({ name, enforcement, pairs });
      }
    });
  }
  console.log(
    formatTable(rows, [
      { title: 'Tool', cell: ({ name }) => name },
      { title: 'Enforcement', cell: ({ enforcement }) => enforcement },
      { title: "Tasks' GB-seconds", cell: ({ pairs }) => describeRatio(pairs, 'taskGbSeconds') },
      { title: 'Time', cell: ({ pairs }) => describeRatio(pairs, 'commandMs') },
      { title: 'Time in YARN', cell: ({ pairs }) => describeRatio(pairs, 'applicationMs') },
      { title: 'Lost attempts', cell: ({ pairs }) => lostAttempts(pairs) },
      { title: 'Output', cell: ({ pairs }) => (wroteTheSame(pairs) ? 'equal' : 'DIFFERS') },
    ]),
  );
  if (!rows.every(({ pairs }) => wroteTheSame(pairs))) throw new MronlineError('failed', 'A tuned output differs.');
});
