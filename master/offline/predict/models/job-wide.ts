import { LARGEST_SORT_MB } from '../../../../shared/constraints.js';
import { badInput } from '../../../../shared/errors.js';
import { currentNameOf } from '../../../../shared/hadoop-xml/old-names.js';
import { BYTES_PER_MB } from '../../../../shared/units.js';
import { KEY } from '../../history/used-configuration.js';

interface Knob {
  /** Hadoop's keys, all set to the one value. */
  keys: readonly string[];
  kind: 'count' | 'megabytes' | 'fraction' | 'switch';
  /** Both ends are included. */
  limits: readonly [number, number];
  changesOutputFiles?: true;
}

const KNOB_TABLE = {
  reducers: { keys: [KEY.reduces], kind: 'count', limits: [1, 100_000], changesOutputFiles: true },
  'split-mb': {
    keys: [KEY.splitMinimum, KEY.splitMaximum],
    kind: 'megabytes',
    limits: [1, 2 ** 20],
    changesOutputFiles: true,
  },
  'slow-start': { keys: [KEY.slowStart], kind: 'fraction', limits: [0, 1] },
  compress: { keys: [KEY.compressMapOutput], kind: 'switch', limits: [0, 1] },
  'maps-at-once': { keys: [KEY.mapLimit], kind: 'count', limits: [0, 1e6] },
  'reducers-at-once': { keys: [KEY.reduceLimit], kind: 'count', limits: [0, 1e6] },
  'sort-mb': { keys: ['mapreduce.task.io.sort.mb'], kind: 'count', limits: [1, LARGEST_SORT_MB] },
} as const satisfies Record<string, Knob>;

export type KnobName = keyof typeof KNOB_TABLE;
/** The settings that are fixed when a job is submitted. */
export const KNOBS: Readonly<Record<KnobName, Knob>> = KNOB_TABLE;
export const KNOB_NAMES = Object.keys(KNOBS) as KnobName[];

/** A switch is 0 or 1, and 0 tasks at once means no limit. What is absent stays the job's own. */
export type JobWide = Partial<Record<KnobName, number>>;

export function entriesOf(settings: JobWide): [KnobName, number][] {
  return KNOB_NAMES.flatMap((name): [KnobName, number][] =>
    settings[name] === undefined ? [] : [[name, settings[name]]],
  );
}

/** By our short name, or by any name that Hadoop has had for it. */
export function findKnob(name: string): KnobName | undefined {
  return KNOB_NAMES.find((knob) => knob === name || KNOBS[knob].keys.includes(currentNameOf(name)));
}

export function parseKnob(name: KnobName, text: string): number {
  const { kind, limits } = KNOBS[name];
  const word = text.trim().toLowerCase();
  const pattern = kind === 'fraction' ? /^(\d+\.?\d*|\.\d+)$/ : /^\d+$/;
  const value = kind === 'switch' ? ['false', 'true'].indexOf(word) : pattern.test(word) ? Number(word) : Number.NaN;
  if (value >= limits[0] && value <= limits[1]) return value;
  const wanted =
    kind === 'switch' ? 'true or false' : `a ${kind === 'fraction' ? '' : 'whole '}number from ${limits.join(' to ')}`;
  throw badInput(`${name} must be ${wanted}, not ${JSON.stringify(text.slice(0, 40))}`);
}

export function formatKnob(name: KnobName, value: number): string {
  return String(KNOBS[name].kind === 'switch' ? value === 1 : value);
}

export function describeSettings(settings: JobWide): string {
  const words = entriesOf(settings).map(([name, value]) => `${name}=${formatKnob(name, value)}`);
  return words.join(' ') || "the job's own settings";
}

export function propertiesOf(settings: JobWide): Record<string, string> {
  return Object.fromEntries(
    entriesOf(settings).flatMap(([name, value]) => {
      const text = formatKnob(name, KNOBS[name].kind === 'megabytes' ? value * BYTES_PER_MB : value);
      return KNOBS[name].keys.map((key) => [key, text]);
    }),
  );
}
