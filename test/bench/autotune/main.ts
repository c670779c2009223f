// Tunes TeraSort and word count on the sandbox with autotune, and judges its model, its samplers and whatif. Needs a build.
import { mkdir } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import type { Session } from '../../../deploy/demo/commands.js';
import type { Workload } from '../../../deploy/demo/workloads.js';
import { wholeNumber } from '../../../master/cli/flags.js';
import { printNote } from '../../../master/cli/output.js';
import { autotune } from '../../../master/offline/autotune/autotune.js';
import { type JobWide, KNOB_NAMES } from '../../../master/offline/predict/models/job-wide.js';
import { OPENING_RUNS, type SamplerName } from '../../../master/offline/autotune/study.js';
import { cachePath } from '../../../shared/package-files.js';
import { prepareInput } from '../harness/inputs.js';
import { runInTurn } from '../harness/rounds.js';
import { withSandbox } from '../harness/sandbox.js';
import { runBenchmark } from '../run-benchmark.js';
import { runOnce } from './jobs.js';
import { report } from './report.js';
import { ARMS, roundFolder, trialFolder } from './saved-runs.js';

const BLOCK_MB = 128;
/** Both jobs are right with any reducers and splits. */
const EVERY_PARAMETER = KNOB_NAMES.map((name) => ({ name }));

const flags = new Command('npm run bench:autotune --')
  .addOption(new Option('--workload <name>', 'only this job').choices(['terasort', 'wordcount']))
  .option('--sort-mb <mb>', "TeraSort's input", wholeNumber(1, 100_000), 1024)
  .option('--text-mb <mb>', "word count's input", wholeNumber(1, 100_000), 64)
  .option('--samples <count>', 'runs that each sampler chooses after the shared opening', wholeNumber(1, 10), 6)
  .option('--rounds <count>', 'rounds of defaults, rules of thumb and tuned settings', wholeNumber(0, 100), 3)
  .option('--seed <number>', 'for the samplers and the models', wholeNumber(0, 2 ** 32 - 1), 1)
  .option('--minutes <count>', 'stop after this long and report what is whole', wholeNumber(1, 10_000))
  .option('--sandbox <directory>', 'use this running sandbox instead of starting one')
  .option('--results <folder>', 'where runs are saved, and resumed from', cachePath('autotune-bench'))
  .option('--report-only', 'run nothing; compute the tables from the saved runs')
  .parse()
  .opts();

const benches = (['terasort', 'wordcount'] as const)
  .filter((name) => name === (flags.workload ?? name))
  .map((name) => {
    const inputMb: number = name === 'terasort' ? flags.sortMb : flags.textMb;
    const maps = Math.ceil(inputMb / BLOCK_MB);
    const workload: Workload = { name, maps, mapMb: Math.ceil(inputMb / maps), reducers: 1 };
    return { workload, directory: join(flags.results, `${name}-${inputMb}mb-seed-${flags.seed}`) };
  });
type Bench = (typeof benches)[number];

/** The paper's Table I for one node. Its map slots are the threads less one, which here would leave half the node idle. */
const RULES_OF_THUMB: JobWide = {
  'maps-at-once': availableParallelism(),
  'reducers-at-once': 2,
  reducers: 2,
  'sort-mb': 200,
};

/** Every sampler gets the same budget, so none stops at an accuracy; the report says where each would have. */
async function study(session: Session, { workload, directory: root }: Bench, sampler: SamplerName) {
  const directory = join(root, sampler);
  await mkdir(directory, { recursive: true });
  const budget = { accuracyPercent: Infinity, mostRuns: 2 + OPENING_RUNS + flags.samples };
  return autotune({
    directory,
    sampler,
    ...budget,
    seed: flags.seed,
    model: 'svr',
    digest: workload.name,
    wishes: EVERY_PARAMETER,
    blindSpace: [],
    blocked: new Map(),
    outputPrefix: undefined,
    signal: session.signal!,
    note: (text) => printNote(`${workload.name}, ${sampler}: ${text}`),
    async runTrial({ settings }) {
      const { seconds, jobId, job, problem } = await runOnce(session, workload, trialFolder(root, settings), {
        settings,
      });
      return { seconds, problem, jobIds: [jobId], jobs: job ? [job] : [] };
    },
  });
}

async function compare(session: Session, bench: Bench, tuned: JobWide) {
  const settingsOf = { defaults: {}, thumb: RULES_OF_THUMB, tuned };
  for (let round = 1; round <= flags.rounds; round++) {
    await runInTurn(ARMS, round, async (arm) => {
      const folder = roundFolder(bench.directory, round, arm);
      const { seconds } = await runOnce(session, bench.workload, folder, { settings: settingsOf[arm], arm, round });
      printNote(`${bench.workload.name}, round ${round}, ${arm}: ${seconds.toFixed(1)} s`);
    });
  }
}

/** The gains come first, then the held-out runs, and last the second smart sampler. */
async function runAll(session: Session) {
  for (const { workload } of benches) await prepareInput(session, workload);
  for (const bench of benches) await compare(session, bench, (await study(session, bench, 'rrs')).settings);
  for (const sampler of ['random', 'genetic'] as const)
    for (const bench of benches) await study(session, bench, sampler);
}

async function main(interruption: AbortSignal) {
  if (!flags.reportOnly) {
    printNote(`Runs are saved in ${flags.results}`);
    const signal = AbortSignal.any([interruption, ...(deadline ? [deadline] : [])]);
    try {
      await withSandbox({ running: flags.sandbox, hadoopOnly: true, signal }, runAll);
    } catch (caught) {
      if (!signal.aborted) throw caught;
      printNote('Cut short. The same command goes on from here.');
    }
  }
  const { text, outputsDiffer } = await report(benches, flags.seed);
  console.log(text);
  if (outputsDiffer) process.exitCode = 1;
}

const deadline = flags.minutes ? AbortSignal.timeout(60_000 * flags.minutes) : undefined;
await runBenchmark(main);
