import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { type Command, Option } from 'commander';
import { findSiteDirectory, readSite } from '../../shared/command/hadoop-site.js';
import { interruptible } from '../../shared/command/interrupt.js';
import { digestOf } from '../../shared/digest.js';
import { badInput, messageOf } from '../../shared/errors.js';
import { lockFolder } from '../../shared/folder-lock.js';
import { refuseOverwrite } from '../../shared/overwrite.js';
import { statePath } from '../../shared/package-files.js';
import { counted } from '../../shared/text.js';
import { formatDuration } from '../../shared/units.js';
import { autotune, journalIn, type Tuned } from '../offline/autotune/autotune.js';
import {
  createRunner,
  hasPlaceholder,
  historyServerOf,
  runWith,
  type Target,
} from '../offline/autotune/command-runner.js';
import { loadJournal } from '../offline/autotune/journal.js';
import { blockedKnobs } from '../offline/autotune/overrides.js';
import { JUDGED_RUNS, SAMPLER_NAMES, type SamplerName, type StopReason } from '../offline/autotune/study.js';
import { describeSettings, propertiesOf } from '../offline/predict/models/job-wide.js';
import { chooseSpace } from '../offline/predict/models/space.js';
import { blindSpace } from '../offline/predict/models/usual-space.js';
import { httpUrl, wholeNumber } from './flags.js';
import { printNote, printOurNote, printResult } from './output.js';
import { type SearchFlags, withSearchFlags } from './prediction-flags.js';
import { PRINT_FORMATS } from './run/job-properties.js';

interface Flags extends SearchFlags {
  repeatable?: boolean;
  output?: string;
  trialOutput?: string;
  sampler: SamplerName;
  accuracy: number;
  maxRuns: number;
  maxMinutes?: number;
  journal?: string;
  historyServer?: string;
  launch: boolean;
  json?: boolean;
}

const STOPS: Record<StopReason, string> = {
  accuracy: 'the model was accurate enough',
  convergence: 'the search had converged',
  runs: 'the budget of runs was spent',
  time: 'the budget of time was spent',
};

function describe({ stopped, accuracyPercent, settings, seconds, ownSeconds, trials }: Tuned): string {
  const accuracy = accuracyPercent?.toFixed(0);
  const lines = [
    `Stopped after ${counted(trials.length, 'trial')}: ${STOPS[stopped]}.`,
    accuracy && `The model's accuracy on the last ${JUDGED_RUNS} runs, each predicted beforehand, was ${accuracy}%.`,
    `Best: ${describeSettings(settings)}`,
    `One trial of it took ${formatDuration(1000 * seconds)}, and one of the job as it is ${formatDuration(1000 * ownSeconds)}.`,
    PRINT_FORMATS.flags(propertiesOf(settings)).trimEnd(),
  ];
  return lines.filter(Boolean).join('\n');
}

/** What trial outputs start with. */
function checkCommand(command: readonly string[], flags: Flags): string | undefined {
  const { repeatable, output, trialOutput, launch } = flags;
  if (!command[0])
    throw badInput(
      'give the command, as in: mronline autotune --repeatable --output OUT -- hadoop jar my.jar IN {output}',
    );
  if (!repeatable) {
    throw badInput(
      'autotune runs the command many times; if that is safe, say so with --repeatable. `mronline recommend` runs nothing',
    );
  }
  if (!hasPlaceholder(command)) {
    if ((output ?? trialOutput) !== undefined)
      throw badInput('write {output} in the command, where its output path goes');
    printOurNote('the command has no {output}, so every trial writes wherever the command does');
    return undefined;
  }
  if (!output && (launch || !trialOutput))
    throw badInput('give --output, the path that {output} stands for in the real run');
  // A bare word may be a program's name, such as terasort, and no path.
  const paths = command.filter((word) => word.includes('/') || existsSync(word));
  if (output && launch) refuseOverwrite(output, paths);
  if (trialOutput) return `${trialOutput.replace(/\/+$/, '')}/trial`;
  // Beside the real output, as Hadoop refuses one that exists. Readers of a table skip names that start with _.
  return output?.replace(/[^/]*\/*$/, '_mronline-trial');
}

async function listLeftovers(directory: string): Promise<void> {
  const journal = await loadJournal(journalIn(directory)).catch(() => undefined);
  const outputs = journal?.trials.flatMap(({ output }) => output ?? []) ?? [];
  if (outputs.length > 0) printOurNote('nothing was deleted. These trial outputs are yours to remove:');
  for (const output of outputs) printNote(`  ${output}`);
}

async function tuneAndLaunch(command: string[], flags: Flags): Promise<void> {
  const outputPrefix = checkCommand(command, flags);
  const { env: environment } = process;
  const siteDirectory = findSiteDirectory(command, environment);
  if (!siteDirectory) throw badInput("Hadoop's configuration was not found: set HADOOP_CONF_DIR or HADOOP_HOME");
  const site = readSite(siteDirectory);
  const target: Target = { command, siteDirectory, environment };
  const { vary: wishes = [], sampler, model, seed } = flags;
  const blocked = blockedKnobs(command, site);
  for (const { name } of wishes)
    if (blocked.has(name)) throw badInput(`${name} cannot be varied: ${blocked.get(name) ?? ''}`);

  const historyServer = flags.historyServer ?? historyServerOf(site);
  // It refuses a parameter that has no range, which is better heard before the first run than after it.
  if (!historyServer) chooseSpace(wishes, blindSpace(site.values));

  const digest = digestOf([command, wishes]);
  const directory =
    flags.journal ?? statePath(environment, 'autotune', digestOf([digest, process.cwd(), siteDirectory]));
  await mkdir(directory, { recursive: true, mode: 0o700 })
    // Held until this process ends, so that the real run is not launched twice either.
    .then(() => lockFolder(directory, 'another autotune is using it'))
    .catch((caught: unknown) => {
      throw badInput(`cannot keep the journal in ${directory}: ${messageOf(caught)}`, caught);
    });
  printOurNote(`the journal and the trials' logs are in ${directory}`);

  await interruptible(async (signal) => {
    const tuned = await autotune({
      directory,
      digest,
      wishes,
      blocked,
      outputPrefix,
      sampler,
      model,
      seed,
      signal,
      note: printOurNote,
      accuracyPercent: flags.accuracy,
      mostRuns: flags.maxRuns,
      mostSeconds: flags.maxMinutes && 60 * flags.maxMinutes,
      blindSpace: blindSpace(site.values),
      runTrial: createRunner(target, { historyServer, signal, note: printOurNote }),
    }).finally(async () => {
      if (signal.aborted) printOurNote('interrupted; run the same command to go on');
      await listLeftovers(directory);
    });
    printResult({ ...tuned, properties: propertiesOf(tuned.settings), journal: directory }, flags.json, describe);
    if (!flags.launch || signal.aborted) return;
    printOurNote(`launching with ${describeSettings(tuned.settings)}`);
    // Under --json, standard output holds the result alone.
    const logDescriptor = flags.json ? process.stderr.fd : undefined;
    const { exitCode, failure } = await runWith(target, tuned.settings, flags.output, logDescriptor);
    if (failure) printOurNote(failure);
    process.exitCode = exitCode;
  });
}

export function register(program: Command): void {
  const command = program
    .command('autotune')
    .description('run a job many times to find its best job-wide settings')
    .usage('--repeatable [options] -- COMMAND...')
    .argument('[command...]', 'any program that submits jobs and waits for them, with {output} for its output path')
    .passThroughOptions()
    .option('--repeatable', 'declare that the command may safely run many times')
    .option('--output <path>', 'what {output} stands for in the real run')
    .option('--trial-output <folder>', "where the trials' outputs go (default: beside --output)")
    .addOption(
      new Option('--sampler <name>', 'how trials are chosen; rrs is recursive random search')
        .choices(SAMPLER_NAMES)
        .default('rrs'),
    )
    .option(
      '--accuracy <percent>',
      'stop once the model is this accurate on runs it had not seen',
      wholeNumber(1, 100),
      90,
    )
    .option('--max-runs <count>', 'the most trials, with the unchanged job; a model needs 10', wholeNumber(2, 1000), 30)
    .option('--max-minutes <minutes>', 'start no trial that is likely to end after this', wholeNumber(1, 100_000))
    .option('--journal <folder>', 'where trials are recorded (default: one for each command)')
    .option(
      '--history-server <url>',
      'the JobHistoryServer that checks each trial (default: the one the site names)',
      httpUrl,
    )
    .option('--no-launch', 'only print the best settings')
    .option('--json', 'print JSON');
  withSearchFlags(command).action(tuneAndLaunch);
}
