import { findParameter, isCurrent } from './parameters.js';

export const MODES = ['off', 'observe', 'conservative', 'aggressive'] as const;
export const GOALS = ['time', 'memory', 'balanced'] as const;
export const SEARCHES = ['model', 'hill-climb', 'random'] as const;
export const COSTS = ['goal', 'equation-1'] as const;

export type Mode = (typeof MODES)[number];
export type Goal = (typeof GOALS)[number];
export type SearchName = (typeof SEARCHES)[number];
export type Cost = (typeof COSTS)[number];

export const changesJobs = (mode: Mode) => mode !== 'off' && mode !== 'observe';

/** What a job asks of the tuner, through its own Hadoop properties. */
export interface JobOptions {
  mode: Mode;
  goal: Goal;
  /** The user's name for a recurring job. */
  name?: string;
  /** The user declares that a task may run twice. */
  repeatable: boolean;
  /** Current catalogue names that are never varied. */
  pinned: string[];
  /** False: what earlier runs taught is not used, and what this one teaches is not stored. */
  useKnowledge: boolean;
  /** False: maps sort exactly as Hadoop does, without key prefixes. */
  prefixSort: boolean;
  /** False: no class-data archive is made for its tasks. */
  classArchive: boolean;
  /** False: the ApplicationMaster's container is not resized while it runs. */
  resizeMaster: boolean;
  search?: SearchName;
  cost?: Cost;
  /** Shared by the jobs of one `mronline run`. */
  runId?: string;
  /** A hash that is the same each time a recurring command is run. */
  commandKey?: string;
  /** The size that `--size-master` asked for, and the site's in whose place it stands. */
  sizedMaster?: { askedMb: number; siteMb: number };
  /** A sentence for each value that could not be read, with what was used in its place. */
  problems: string[];
}

export const JOB_OPTION = {
  mode: 'mronline.mode',
  goal: 'mronline.goal',
  name: 'mronline.name',
  repeatable: 'mronline.repeatable',
  pin: 'mronline.pin',
  knowledge: 'mronline.knowledge',
  prefixSort: 'mronline.prefix-sort',
  classArchive: 'mronline.class-archive',
  resizeMaster: 'mronline.resize-master',
  search: 'mronline.search',
  cost: 'mronline.cost',
  runId: 'mronline.run.id',
  commandKey: 'mronline.run.command',
  sizedMaster: 'mronline.run.sized-master',
} as const;

export const JOB_OPTION_KEYS: readonly string[] = Object.values(JOB_OPTION);

export const LONGEST_OPTION_TEXT = 200;
const BOOLEANS = ['true', 'false'] as const;

const quoted = (text: string) => JSON.stringify(text.slice(0, 60));

/** Never throws: a mistake in a tuning option must not stop a job, so it falls to the side that changes less. */
export function readJobOptions(properties: Readonly<Record<string, string | undefined>>): JobOptions {
  const problems: string[] = [];
  const text = (key: string) => properties[key]?.trim().slice(0, LONGEST_OPTION_TEXT) || undefined;

  function choice<Value extends string>(key: string, allowed: readonly Value[], ifUnknown?: Value): Value | undefined {
    const given = text(key);
    if (given === undefined) return undefined;
    const found = allowed.find((value) => value === given.toLowerCase());
    if (found) return found;
    const outcome = ifUnknown ? `${ifUnknown} is used` : 'it is ignored';
    problems.push(`${key} must be one of ${allowed.join(', ')}, not ${quoted(given)}; ${outcome}`);
    return ifUnknown;
  }

  const mode = choice(JOB_OPTION.mode, MODES, 'observe') ?? 'conservative';
  const pins = (properties[JOB_OPTION.pin] ?? '').split(/[\s,]+/).filter((name) => name !== '' && isCurrent(name));
  const unknownPin = pins.find((name) => !findParameter(name));
  if (unknownPin) problems.push(`${JOB_OPTION.pin} names ${quoted(unknownPin)}, which is not a tuned parameter`);

  const [, askedMb, siteMb] = /^(\d+) for (\d+)$/.exec(text(JOB_OPTION.sizedMaster) ?? '') ?? [];
  return {
    mode,
    goal: choice(JOB_OPTION.goal, GOALS, 'balanced') ?? 'balanced',
    name: text(JOB_OPTION.name),
    repeatable: choice(JOB_OPTION.repeatable, BOOLEANS, 'false') === 'true',
    pinned: [...new Set(pins.flatMap((name) => findParameter(name)?.name ?? []))],
    useKnowledge: choice(JOB_OPTION.knowledge, BOOLEANS, 'false') !== 'false',
    prefixSort: choice(JOB_OPTION.prefixSort, BOOLEANS, 'false') !== 'false',
    classArchive: choice(JOB_OPTION.classArchive, BOOLEANS, 'false') !== 'false',
    resizeMaster: choice(JOB_OPTION.resizeMaster, BOOLEANS, 'false') !== 'false',
    search: choice(JOB_OPTION.search, SEARCHES),
    cost: choice(JOB_OPTION.cost, COSTS),
    runId: text(JOB_OPTION.runId),
    commandKey: text(JOB_OPTION.commandKey),
    sizedMaster: askedMb ? { askedMb: Number(askedMb), siteMb: Number(siteMb) } : undefined,
    problems,
  };
}
