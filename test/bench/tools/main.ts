// What the tasks of Hive, Pig and other tools reserve, tuned with no flag and untuned. docs/measurements.md has the method.
import { isDeepStrictEqual } from 'node:util';
import { Command, Option } from 'commander';
import { wholeNumber } from '../../../master/cli/flags.js';
import { printNote } from '../../../master/cli/output.js';
import { MronlineError } from '../../../shared/errors.js';
import { median, sum } from '../../../shared/statistics.js';
import { formatTable } from '../../../shared/text.js';
import { Cluster, freshPath } from '../../cluster/cluster.fixture.js';
import { withScratchSandbox } from '../../../deploy/demo/scratch-sandbox.js';
import { detailOf } from '../../cluster/workload.fixture.js';
import { rowGroupsOf } from '../../tools/parquet.fixture.js';
import { runTool, type ToolCommand } from '../../tools/tool.fixture.js';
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
type Arm = 'untuned' | 'tuned';
type Pair = Record<Arm, Awaited<ReturnType<typeof run>>>;

async function run(cluster: Cluster, name: ToolName, tool: Tool, arm: Arm) {
  const output = freshPath(name);
  const { jobIds } = await runTool(cluster, await tool(output), arm === 'tuned' ? [] : 'untuned');
  const usages = await Promise.all(jobIds.map((id) => cluster.usage(id)));
  const details = arm === 'tuned' ? await Promise.all(jobIds.map((id) => detailOf(cluster, id))) : [];
  for (const { notResized } of details) if (notResized) printNote(notResized);
  // Every tuned run is then a first run.
  for (const id of new Set(details.map(({ recurringId = '' }) => recurringId)))
    await cluster.succeed(['mronline', 'knowledge', 'forget', id]);
  return {
    taskGbSeconds: sum(usages.map(({ taskGbSeconds }) => taskGbSeconds)),
    elapsedMs: sum(usages.map(({ elapsedMs }) => elapsedMs)),
    lostAttempts: sum(details.map(({ forgivenAttempts }) => forgivenAttempts)),
    // Parquet sizes its row groups from the heap, so they are what tuning could change.
    written: name === 'parquet' ? await rowGroupsOf(cluster, output) : await cluster.checksums(output),
  };
}

async function runPairs(cluster: Cluster, name: ToolName, tool: Tool, signal: AbortSignal): Promise<Pair[]> {
  const pairs: Pair[] = [];
  for (let number = 1; number <= flags.pairs; number++) {
    const pair: Partial<Pair> = {};
    for (const arm of number % 2 === 1 ? (['untuned', 'tuned'] as const) : (['tuned', 'untuned'] as const)) {
      signal.throwIfAborted();
      const ran = await run(cluster, name, tool, arm);
      printNote(
        `${name}, pair ${number}, ${arm}: ${Math.round(ran.taskGbSeconds)} GB-seconds in ${Math.round(ran.elapsedMs / 1000)} s`,
      );
      pair[arm] = ran;
    }
    pairs.push(pair as Pair);
  }
  return pairs;
}

function spread(pairs: Pair[], figure: 'taskGbSeconds' | 'elapsedMs'): string {
  const ratios = pairs.map(({ tuned, untuned }) => tuned[figure] / untuned[figure]);
  return `${median(ratios).toFixed(2)} (${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)})`;
}

const sameOutput = (pairs: Pair[]) =>
  pairs.every(({ tuned, untuned }) => isDeepStrictEqual(tuned.written, untuned.written));

await runBenchmark(async (signal) => {
  const rows: { name: ToolName; enforcement: string; pairs: Pair[] }[] = [];
  for (const enforcement of flags.enforcement) {
    const request = {
      memoryEnforcement: enforcement === 'on',
      nodeMemoryMb: NODE_MEMORY_MB,
      report: printNote,
      signal,
    };
    await withScratchSandbox(request, async ({ sandbox }) => {
      const cluster = new Cluster(sandbox);
      const tools = await prepareTools(cluster);
      await run(cluster, 'distcp', tools.distcp, 'untuned');
      for (const name of flags.tool)
        rows.push({ name, enforcement, pairs: await runPairs(cluster, name, tools[name], signal) });
    });
  }
  console.log(
    formatTable(rows, [
      { title: 'Tool', cell: ({ name }) => name },
      { title: 'Enforcement', cell: ({ enforcement }) => enforcement },
      { title: "Tasks' GB-seconds", cell: ({ pairs }) => spread(pairs, 'taskGbSeconds') },
      { title: 'Time', cell: ({ pairs }) => spread(pairs, 'elapsedMs') },
      { title: 'Lost attempts', cell: ({ pairs }) => String(sum(pairs.map(({ tuned }) => tuned.lostAttempts))) },
      { title: 'Output', cell: ({ pairs }) => (sameOutput(pairs) ? 'equal' : 'DIFFERS') },
    ]),
  );
  if (!rows.every(({ pairs }) => sameOutput(pairs))) throw new MronlineError('failed', 'A tuned output differs.');
});
