import type { Field, TaskSettings } from '../../../shared/catalogue.js';
import { digestOf } from '../../../shared/digest.js';
import type { JobDescription } from '../../../shared/generated/mronline/v1/hook.js';
import type { JobOptions } from '../../../shared/job-options.js';
import type { Code, Stage } from '../../domain/job.js';

const HIVE_QUERY_KEY = 'hive.query.string';

/** Taken as they are: the digits in `Step2Mapper` and `Stage-2` tell jobs apart. */
export const PROGRAM_KEYS: readonly string[] = [
  'mapreduce.job.map.class',
  'mapreduce.job.reduce.class',
  'mapreduce.job.inputformat.class',
  'mapreduce.job.outputformat.class',
  'mapred.mapper.class',
  'mapred.reducer.class',
  'mapred.input.format.class',
  'mapred.output.format.class',
  'mapreduce.workflow.node.name',
];

/** These can hold secrets and dates, so they come as hashes of their text without its digits. */
export const SCRIPT_KEYS: readonly string[] = [
  'stream.map.streamprocessor',
  'stream.combine.streamprocessor',
  'stream.reduce.streamprocessor',
  'pig.alias',
  HIVE_QUERY_KEY,
];

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;
const STEP = /(?<![\p{L}\d])(step|stage|phase|pass)[ _-]?(\d{1,2})(?!\d)/gu;
const MONTH =
  'jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?';
const WEEKDAY = '(mon|fri|sun)(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|sat(urday)?';
const CLOCK = '[ap]m|utc|gmt|[ecmp][sd]t|ces?t|bst';
const CHANGING_WORD = new RegExp(`\\d|^([a-f]{7,}|${MONTH}|${WEEKDAY}|${CLOCK})$`);

/** A job's name without its dates, times and ids. A step's number stays. */
export function steadyName(name: string): string {
  const text = name.toLowerCase().replace(UUID, ' ');
  const steps = [...text.matchAll(STEP)].map(([, word = '', number = '']) => `${word}${Number(number)}`);
  const words = text
    .replace(STEP, ' ')
    .split(/[^\p{L}\d]+/u)
    // "sales20260101" keeps its word, and "a8kx3p" goes whole.
    .map((word) => (/^[a-f\d]+$/.test(word) ? word : word.replace(/^(\p{L}+)\d{6,}(t\d+z?)?$/u, '$1')))
    .filter((word) => word !== '' && !CHANGING_WORD.test(word));
  return [...words, ...steps].join(' ');
}

/** The same for each run of one user's job. A job that the user has named keeps it when its script is edited. */
export function kindOf({ user, name, properties, digests }: JobDescription, options: JobOptions): string {
  const program = PROGRAM_KEYS.map((key) => properties[key]);
  if (options.name !== undefined) return digestOf([user, program, options.name]);
  // Hive names a job with its query cut short, and the cut moves with the length of a number.
  const steady = HIVE_QUERY_KEY in digests ? '' : steadyName(name);
  return digestOf([user, program, steady, SCRIPT_KEYS.map((key) => digests[key])]);
}

/** Stored digests lack these fields. The digest of the JVM options covers the JVM's, and the rest are Tez's. */
const UNSTORED_FIELDS: readonly Field[] = ['initialHeapMb', 'compiler', 'lazySort', 'unorderedMb'];
/** They hold a retired field, after the collector. */
const asStored = ({ containerMb, vcores, heapMb, youngMb, collector, ...rest }: TaskSettings) =>
  Object.fromEntries(
    Object.entries({ containerMb, vcores, heapMb, youngMb, collector, hugePages: 0, ...rest }).filter(
      ([field]) => !UNSTORED_FIELDS.includes(field as Field),
    ),
  );

export function codeOf({ jarBytes, digests }: JobDescription, options: JobOptions, maps: Stage, reducers: Stage): Code {
  return {
    jar: jarBytes,
    scripts: digestOf(Object.entries(digests).sort(([a], [b]) => a.localeCompare(b))),
    settings: digestOf([asStored(maps.own), asStored(reducers.own), reducers.count > 0]),
    goal: options.goal,
  };
}
