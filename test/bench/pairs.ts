// Runs Hadoop's example jobs untuned and tuned, in interleaved pairs, and prints the ratios. Needs a build.
import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Command, Option } from 'commander';
import { example, runCommand, type Session } from '../../deploy/demo/commands.js';
import { type Measurement, measure, sameOutput } from '../../deploy/demo/measure.js';
import { describeComparison, describeDecisions } from '../../deploy/demo/report.js';
import { withScratchSandbox } from '../../deploy/demo/scratch-sandbox.js';
import { describeWorkload, prepareInput, removeFromHdfs, type Workload } from '../../deploy/demo/workloads.js';
import { readUsage, webHdfsUrl } from '../../deploy/sandbox/records.js';
import { attachSandbox } from '../../deploy/sandbox/sandbox.js';
import { wholeNumber } from '../../master/cli/flags.js';
import { printNote } from '../../master/cli/output.js';
import { badInput, messageOf } from '../../shared/errors.js';
import { median } from '../../shared/statistics.js';
import { formatTable } from '../../shared/text.js';
import { runBenchmark } from './run-benchmark.js';

interface Pair {
  baseline?: Measurement;
  tuned?: Measurement;
}

interface Series {
  workload: Workload;
  runFlags: string[];
  /** The sandbox whose release tunes the baseline. Without one, the baseline runs untuned. */
  against?: string;
  pairs: Pair[];
  teraValidatePassed?: boolean;
}

const DEFAULT_MAP_MB = { terasort: 128, wordcount: 32 };

const program = new Command('npm run bench:pairs --')
  .argument('[run-flags...]', 'after a second --, more flags for "mronline run"')
  .addOption(new Option('--workload <name>', 'only this job').choices(Object.keys(DEFAULT_MAP_MB)))
  .option('--pairs <count>', 'pairs for each job', wholeNumber(1, 100), 3)
  .option('--maps <count>', 'maps in each job', wholeNumber(1, 1000), 16)
  .option('--map-size <mb>', "each map's input (default: 128 for TeraSort, 32 for word count)", wholeNumber(1, 1024))
  .option('--reducers <count>', 'reducers in each job', wholeNumber(1, 100), 2)
  .option('--sandbox <directory>', 'use this running sandbox instead of starting one')
  .option('--against <directory>', 'compare with the release that started this running sandbox, not with no tuning')
  .option('--results <file>', 'where results are saved; an existing file is resumed')
  .parse();
const flags = program.opts();
const resultsFile: string = flags.results ?? join(tmpdir(), `mronline-pairs-${Date.now()}.json`);
const results: Series[] = [];

async function load() {
  if (!existsSync(resultsFile)) return;
  try {
    results.push(...(JSON.parse(await readFile(resultsFile, 'utf8')).series as Series[]));
  } catch (caught) {
    throw badInput(`${resultsFile} does not hold results of this benchmark: ${messageOf(caught)}`);
  }
}

async function save() {
  await writeFile(`${resultsFile}.tmp`, JSON.stringify({ series: results }, null, 2));
  await rename(`${resultsFile}.tmp`, resultsFile);
}

function seriesOf(name: Workload['name']): Series {
  const workload = { name, maps: flags.maps, mapMb: flags.mapSize ?? DEFAULT_MAP_MB[name], reducers: flags.reducers };
  const runFlags = ['--no-knowledge', ...program.args];
  const { against } = flags;
  let series = results.find((saved) =>
    isDeepStrictEqual([saved.workload, saved.runFlags, saved.against], [workload, runFlags, against]),
  );
  if (!series) results.push((series = { workload, runFlags, against, pairs: [] }));
  return series;
}

function wholePairs({ pairs }: Series) {
  return pairs.filter((pair): pair is Required<Pair> => pair.baseline !== undefined && pair.tuned !== undefined);
}

/** TeraValidate succeeds even on unsorted data. It then writes error lines beside its one checksum line. */
async function teraValidate(session: Session, output: string): Promise<boolean> {
  const { sandbox } = session;
  const report = `${output}-validated`;
  printNote('Running TeraValidate on the tuned output');
  const [jobId] = await runCommand(session, example(sandbox, 'teravalidate', output, report));
  await readUsage(sandbox, jobId!);
  const text = await (await fetch(webHdfsUrl(sandbox, `${report}/part-r-00000`, 'OPEN'))).text();
  return /^checksum\t[0-9a-f]+\n$/.test(text);
}

async function runSeries(session: Session, series: Series) {
  const { workload, against } = series;
  const sessions = {
    baseline: against ? { ...session, sandbox: await attachSandbox(against) } : session,
    tuned: session,
  };
  // The halves of a pair must run back to back, so one that was cut short is run again whole.
  series.pairs = wholePairs(series);
  while (series.pairs.length < flags.pairs) {
    for (const each of Object.values(sessions)) await prepareInput(each, workload);
    const pair: Pair = {};
    const number = series.pairs.push(pair);
    for (const arm of number % 2 === 1 ? (['baseline', 'tuned'] as const) : (['tuned', 'baseline'] as const)) {
      printNote(`${describeWorkload(workload)}: pair ${number} of ${flags.pairs}, ${arm}`);
      const run = await measure(sessions[arm], workload, arm === 'tuned' || against ? series.runFlags : undefined);
      if (arm === 'tuned' && workload.name === 'terasort') {
        series.teraValidatePassed ??= await teraValidate(session, run.output);
      }
      pair[arm] = run;
      await save();
      await removeFromHdfs(sessions[arm].sandbox, run.output);
    }
    if (!against) console.error(`\n${describeComparison(pair.baseline!, pair.tuned!)}`);
    console.error(`\n${describeDecisions(pair.tuned!)}\n`);
  }
}

function summarise(series: Series): string {
  const pairs = wholePairs(series);
  const ratio = (pair: Required<Pair>, figure: 'commandMs' | 'gbSeconds') => pair.tuned[figure] / pair.baseline[figure];
  const both = ({ baseline, tuned }: Required<Pair>, text: (run: Measurement) => string | number) =>
    `${text(baseline)} > ${text(tuned)}`;
  const spread = (figure: 'commandMs' | 'gbSeconds') => {
    const ratios = pairs.map((pair) => ratio(pair, figure));
    return `median ${median(ratios).toFixed(2)}, from ${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
  };
  const sizes = ({ maps, reduces }: Measurement) => new Set([...maps, ...reduces].map((task) => task.containerMb));
  const table = formatTable(pairs, [
    { title: 'Seconds', cell: (pair) => both(pair, (run) => Math.round(run.commandMs / 1000)) },
    { title: 'Ratio', cell: (pair) => ratio(pair, 'commandMs').toFixed(2) },
    { title: 'GB-seconds', cell: (pair) => both(pair, (run) => Math.round(run.gbSeconds)) },
    { title: 'Ratio', cell: (pair) => ratio(pair, 'gbSeconds').toFixed(2) },
    {
      title: 'Maps with one spill',
      cell: (pair) => both(pair, (run) => run.maps.filter((map) => map.spilledOnce).length),
    },
    { title: 'Task containers, MB', cell: (pair) => both(pair, (run) => [...sizes(run)].join(' ')) },
    { title: 'Lost attempts', cell: (pair) => both(pair, (run) => run.unsuccessfulAttempts) },
    { title: 'Output', cell: ({ baseline, tuned }) => (sameOutput(baseline, tuned) ? 'equal' : 'DIFFERS') },
  ]);
  const validated = series.teraValidatePassed;
  return [
    `${describeWorkload(series.workload)}, ${series.against ? 'the other release > this one' : 'untuned > tuned'}`,
    table,
    `Time ratio: ${spread('commandMs')}. GB-seconds ratio: ${spread('gbSeconds')}.`,
    ...(validated === undefined ? [] : [`TeraValidate ${validated ? 'passed' : 'FAILED'} on a tuned output.`]),
  ].join('\n');
}

async function main(signal: AbortSignal) {
  await load();
  const chosen = (flags.workload ? [flags.workload] : Object.keys(DEFAULT_MAP_MB)).map(seriesOf);
  const runAll = async (session: Session) => {
    printNote(`Results are saved in ${resultsFile}`);
    await save();
    session.sandbox.checkRunning();
    for (const series of chosen) await runSeries(session, series);
  };
  const progress = { report: printNote, signal };
  if (chosen.some((series) => wholePairs(series).length < flags.pairs)) {
    if (flags.sandbox) await runAll({ sandbox: await attachSandbox(flags.sandbox), ...progress });
    else await withScratchSandbox(progress, runAll);
  }
  console.log(chosen.map(summarise).join('\n\n'));
  const isWrong = (series: Series) =>
    series.teraValidatePassed === false ||
    wholePairs(series).some(({ baseline, tuned }) => !sameOutput(baseline, tuned));
  if (chosen.some(isWrong)) process.exitCode = 1;
}

await runBenchmark(main);
