import { type Command, InvalidArgumentError, Option } from 'commander';
import { MODEL_NAMES, type ModelName } from '../offline/predict/models/learners/registry.js';
import { parseWish, type Wish } from '../offline/predict/models/space.js';
import type { Cluster } from '../offline/whatif/cluster.js';
import { type ApiFlags, commaList, masterUrlOption, wholeNumber } from './flags.js';

const LARGEST_INPUT_MB = 2 ** 32;

function sizeMb(text: string): number {
  const [, amount, unit = ''] = /^(\d+\.?\d*)\s*([kmgtp])i?b?$/i.exec(text.trim()) ?? [];
  const megabytes = Number(amount) * 1024 ** ('kmgtp'.indexOf(unit.toLowerCase()) - 1);
  if (megabytes > 0 && megabytes <= LARGEST_INPUT_MB) return megabytes;
  throw new InvalidArgumentError('Give a size with its unit, such as 500MB or 1.5TB, up to 4PB.');
}

export interface HistoryFlags extends ApiFlags {
  caFile?: string;
  inputSize?: number;
  observedNodes?: number;
  cores?: number;
  nodeMemory?: number;
}

/** For a command that predicts from past runs. */
export function withHistoryFlags(command: Command): Command {
  return command
    .option('--input-size <size>', 'the input to predict for, such as 80GB', sizeMb)
    .option(
      '--observed-nodes <count>',
      'the nodes that the past run could use (default: those it did)',
      wholeNumber(1, 100_000),
    )
    .option('--cores <count>', "each node's cores (default: a guess from the tasks' CPU time)", wholeNumber(1, 4096))
    .option('--node-memory <mb>', 'what the job can have of each node (default: a guess)', wholeNumber(1, 2 ** 26))
    .option('--ca-file <file>', "the authority that signed the history server's certificate, as PEM")
    .addOption(masterUrlOption())
    .option('--json', 'print JSON');
}

export function knownCluster({ observedNodes, cores, nodeMemory }: HistoryFlags): Partial<Cluster> {
  return { nodes: observedNodes, cores, nodeMb: nodeMemory };
}

export interface SearchFlags {
  vary?: Wish[];
  model: ModelName;
  seed: number;
}

/** For a command that searches a model. */
export function withSearchFlags(command: Command): Command {
  const moreWishes = (text: string, earlier: Wish[] = []) => [...earlier, ...commaList(text).map(parseWish)];
  return command
    .option(
      '--vary <name[=low..high]>',
      'vary only the parameters so named; repeatable (default: all but reducers and split-mb)',
      moreWishes,
    )
    .addOption(new Option('--model <name>', 'the model of job time').choices(MODEL_NAMES).default('svr'))
    .option('--seed <number>', 'for the search and the model', wholeNumber(0, 2 ** 32 - 1), 1);
}
