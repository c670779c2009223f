import { basename } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { checkHookJar } from '../../shared/activation.js';
import { findSiteDirectory, readSite, siteFilesIn } from '../../shared/command/hadoop-site.js';
import { findTezSiteFiles, TEZ_SITE } from '../../shared/command/tez-site.js';
import { badInput } from '../../shared/errors.js';
import { formatConfiguration, readConfigurationFiles } from '../../shared/hadoop-xml/index.js';
import { COSTS, GOALS, LONGEST_OPTION_TEXT, MODES, SEARCHES } from '../../shared/job-options.js';
import { findParameter, isCurrent } from '../../shared/parameters.js';
import { commaList, httpUrl } from './flags.js';
import { printOurNote, printSettings } from './output.js';
import { jobProperties, PRINT_FORMATS, type RunOptions } from './run/job-properties.js';
import { runTuned } from './run/tuned-run.js';

function jobName(text: string): string {
  const name = text.trim();
  // Hadoop has no way to escape a variable.
  if (name !== '' && name.length <= LONGEST_OPTION_TEXT && !/\p{Cc}|\$\{/u.test(name)) return name;
  throw new InvalidArgumentError(`Give 1 to ${LONGEST_OPTION_TEXT} characters, without control characters or "\${".`);
}

function pinnedNames(text: string, earlier: string[] = []): string[] {
  const names = commaList(text)
    .filter(isCurrent)
    .map((name) => {
      const parameter = findParameter(name);
      if (!parameter) throw new InvalidArgumentError(`${name} is not a tuned parameter.`);
      return parameter.name;
    });
  return [...earlier, ...names];
}

/** An empty value, as from `MRONLINE_URL=`, counts as none. */
const urlOrNone = (text: string) => text && httpUrl(text);

interface Flags extends RunOptions {
  print?: keyof typeof PRINT_FORMATS | 'tez';
  sizeMaster?: boolean;
}

function printedProperties(format: NonNullable<Flags['print']>, options: RunOptions): string {
  const directory = findSiteDirectory([], process.env);
  if (format !== 'tez') return PRINT_FORMATS[format](jobProperties(options, readSite(directory), printOurNote));

  const tezSite = findTezSiteFiles(directory, [], process.env).find((file) => basename(file) === TEZ_SITE);
  // Without it, what is printed would drop the options that the site has there.
  if (!tezSite) throw badInput(`${TEZ_SITE} was not found: set TEZ_CONF_DIR to its directory`);
  const site = readConfigurationFiles([...(directory ? siteFilesIn(directory) : []), tezSite]);
  const properties = jobProperties(options, site, printOurNote, 'tez');
  printOurNote(`these properties are for ${tezSite}`);
  return formatConfiguration(properties);
}

async function run(command: string[], { sizeMaster: sizeApplicationMaster, ...flags }: Flags): Promise<void> {
  const options = { ...flags, sizeApplicationMaster, hookJar: flags.hookJar ? checkHookJar(flags.hookJar) : undefined };
  if (flags.print) {
    if (command.length > 0) throw badInput('--print takes no command');
    printSettings(printedProperties(flags.print, options));
    return;
  }
  if (!command[0]) throw badInput('give the command to run, as in: mronline run -- hadoop jar my.jar');

  const { exitCode, signal, failure } = await runTuned(command, options);
  if (failure) printOurNote(failure);
  process.exitCode = exitCode;
  // A shell stops its script on Ctrl-C only if the program it waited for died of the signal.
  if (signal) process.kill(process.pid, signal);
}

export function register(program: Command): void {
  program
    .command('run')
    .description('run a command and tune the MapReduce jobs and Hive queries that it submits')
    .usage('[options] -- COMMAND...')
    .argument('[command...]', 'any program that submits jobs')
    .passThroughOptions()
    .addOption(new Option('--mode <mode>', 'how much the tuner may change').choices(MODES).default('conservative'))
    .addOption(new Option('--goal <goal>', 'what to lower; balanced unless the site says otherwise').choices(GOALS))
    .option('--name <name>', 'your name for a recurring job', jobName)
    .option('--repeatable', 'declare that a task may safely run twice')
    .option('--pin <parameters>', 'parameters never to vary, separated by commas', pinnedNames)
    .option('--no-knowledge', 'neither use what earlier runs taught nor store what this one teaches')
    .option('--no-prefix-sort', "leave maps' sorting to Hadoop alone")
    .option('--no-class-archive', "do not start tasks from an archive of Hadoop's classes")
    .option('--no-resize-master', "do not shrink the ApplicationMaster's container while it runs")
    .option('--size-master', 'size the ApplicationMaster from earlier runs, for a command whose jobs stay alike')
    .addOption(
      new Option('--search <search>', 'how the aggressive mode picks its trials; model by default').choices(SEARCHES),
    )
    .addOption(
      new Option('--cost <cost>', 'how trials are ranked; goal by default, but equation-1 with hill-climb').choices(
        COSTS,
      ),
    )
    .addOption(new Option('--hook-jar <path>', "the hook's path on the cluster's nodes").env('MRONLINE_HOOK_JAR'))
    .addOption(
      new Option('--url <url>', "the master's web address, to list the run's jobs at its end")
        .env('MRONLINE_URL')
        .argParser(urlOrNone),
    )
    .addOption(
      new Option(
        '--print <format>',
        'print the properties that opt a job in, and run nothing; tez prints those for tez-site.xml',
      ).choices([...Object.keys(PRINT_FORMATS), 'tez']),
    )
    .action(run);
}
