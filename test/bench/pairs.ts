// Runs Hadoop's example jobs untuned and tuned, in interleaved pairs, and prints the ratios. Needs a build.
import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Command, Option } from 'commander';
import { example, runUntimed, type Session } from '../../deploy/demo/commands.js';
import { type Measurement, measurementOf } from '../../deploy/demo/measurement.js';
import { describeComparison, describeDecisions } from '../../deploy/demo/report.js';
import { sameOutput } from '../../deploy/demo/timed-run.js';
import { describeWorkload, removeFromHdfs, requestFor, type Workload } from '../../deploy/demo/workloads.js';
import { webHdfsUrl } from '../../deploy/sandbox/records.js';
import { attachSandbox } from '../../deploy/sandbox/sandbox.js';
import { wholeNumber } from '../../master/cli/flags.js';
import { printNote } from '../../master/cli/output.js';
import { badInput, messageOf } from '../../shared/errors.js';
import { formatTable } from '../../shared/text.js';
import { prepareInput } from './harness/inputs.js';
import { measure } from './harness/measure.js';
import { describeRatio, PAIR_ARMS, type Pair } from './harness/ratios.js';
import { runInTurn } from './harness/rounds.js';
import { withSandbox } from './harness/sandbox.js';
import { runBenchmark } from './run-benchmark.js';

interface Series {
  workload: Workload;
  runFlags: string[];
  /** The sandbox whose release tunes the baseline. Without one, the baseline runs untuned. */
  against?: string;
  /** A pair is saved only when whole, since its halves must run back to back. */
  pairs: Pair<Measurement>[];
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
  // A file saved by release 4faf208 may end in half a pair.
  series.pairs = series.pairs.filter((pair) => PAIR_ARMS.every((arm) => arm in pair));
  return series;
}

/** TeraValidate succeeds even on unsorted data. It then writes error lines beside its one checksum line. */
async function teraValidate(session: Session, output: string): Promise<boolean> {
  const { sandbox } = session;
  const report = `${output}-validated`;
  printNote('Running TeraValidate on the tuned output');
  await runUntimed(session, example(sandbox, 'teravalidate', output, report));
  const text = await (await fetch(webHdfsUrl(sandbox, `${report}/part-r-00000`, 'OPEN'))).text();
  return /^checksum\t[0-9a-f]+\n$/.test(text);
}

async function runSeries(session: Session, series: Series) {
  const { workload, against } = series;
  const sessions = {
    baseline: against ? { ...session, sandbox: await attachSandbox(against) } : session,
    tuned: session,
  };
  for (let number = series.pairs.length + 1; number <= flags.pairs; number++) {
    for (const each of Object.values(sessions)) await prepareInput(each, workload);
    const pair = await runInTurn(PAIR_ARMS, number, async (arm) => {
      printNote(`${describeWorkload(workload)}: pair ${number} of ${flags.pairs}, ${arm}`);
      const { sandbox } = sessions[arm];
      const runFlags = arm === 'tuned' || against ? series.runFlags : undefined;
      const run = await measure(sessions[arm], requestFor(sandbox, workload, runFlags));
      if (arm === 'tuned' && workload.name === 'terasort') {
        series.teraValidatePassed ??= await teraValidate(session, run.output);
      }
      await removeFromHdfs(sandbox, run.output);
      return measurementOf(run);
    });
    series.pairs.push(pair);
    await save();
    if (!against) console.error(`\n${describeComparison(pair.baseline, pair.tuned)}`);
    console.error(`\n${describeDecisions(pair.tuned)}\n`);
  }
}

function summarise(series: Series): string {
  const { pairs } = series;
  const both = ({ baseline, tuned }: Pair<Measurement>, text: (run: Measurement) => string | number) =>
    `${text(baseline)} > ${text(tuned)}`;
  const sizes = ({ maps, reduces }: Measurement) => new Set([...maps, ...reduces].map((task) => task.containerMb));
  const table = formatTable(pairs, [
    { title: 'Seconds', cell: (pair) => both(pair, (run) => Math.round(run.commandMs / 1000)) },
    { title: 'Ratio', cell: (pair) => describeRatio([pair], 'commandMs') },
    { title: 'GB-seconds', cell: (pair) => both(pair, (run) => Math.round(run.gbSeconds)) },
    { title: 'Ratio', cell: (pair) => describeRatio([pair], 'gbSeconds') },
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
    `Time ratio: ${describeRatio(pairs, 'commandMs')}. GB-seconds ratio: ${describeRatio(pairs, 'gbSeconds')}.`,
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
  if (chosen.some(({ pairs }) => pairs.length < flags.pairs))
    await withSandbox({ running: flags.sandbox, signal }, runAll);
  console.log(chosen.map(summarise).join('\n\n'));
  const isWrong = (series: Series) =>
    series.teraValidatePassed === false || series.pairs.some(({ baseline, tuned }) => !sameOutput(baseline, tuned));
  if (chosen.some(isWrong)) process.exitCode = 1;
}

await runBenchmark(main);
