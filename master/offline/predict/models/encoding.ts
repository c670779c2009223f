import { mean, median, standardDeviation } from '../../../../shared/statistics.js';
import type { Feature, Value } from './columns.js';
import { tally } from './table.js';

export const MOST_LEVELS = 32;
/** Sizes and counts that span this factor may act by ratio, not by difference. */
const LOG_SPAN = 8;

export interface NumberEncoding {
  kind: 'number';
  name: string;
  /** The range seen in training. */
  lowest: number;
  highest: number;
  /** The median, which stands in for a missing value. */
  typical: number;
  /** Added before taking the logarithm; null on a linear scale. */
  logOffset: number | null;
  centre: number;
  spread: number;
  /** Whether a second input says that the value was missing. */
  flagsMissing: boolean;
}

interface LevelEncoding {
  kind: 'category' | 'boolean';
  name: string;
  /** Commonest first. */
  levels: Value[];
  shares: number[];
}

/** How one parameter becomes inputs with a mean of zero and a spread near one. Fitted on training rows alone. */
export type Encoding = NumberEncoding | LevelEncoding;

/** How a long-tailed number enters. */
export type TailScale = 'logarithmic' | 'linear';

export function fitEncoding({ name, kind }: Feature, values: readonly Value[], tails: TailScale): Encoding {
  if (kind !== 'number') {
    const counts = tally(values).slice(0, MOST_LEVELS);
    return { kind, name, levels: counts.map(([level]) => level), shares: counts.map(([, n]) => n / values.length) };
  }
  const known = values.filter((value) => typeof value === 'number').sort((a, b) => a - b);
  const numbers = known.length > 0 ? known : [0];
  const logOffset = tails === 'linear' ? null : chooseLogOffset(numbers);
  const scaled = numbers.map((value) => onScale(value, logOffset));
  const [lowest, highest] = [numbers[0] ?? 0, numbers.at(-1) ?? 0];
  return {
    kind,
    name,
    lowest,
    highest,
    typical: median(numbers),
    logOffset,
    centre: mean(scaled),
    spread: lowest === highest ? 0 : standardDeviation(scaled),
    flagsMissing: known.length < values.length,
  };
}

function chooseLogOffset(ascending: readonly number[]): number | null {
  const [lowest = 0] = ascending;
  const smallestPositive = ascending.find((value) => value > 0) ?? Infinity;
  if (lowest < 0 || (ascending.at(-1) ?? 0) < smallestPositive * LOG_SPAN) return null;
  const offset = lowest === 0 ? smallestPositive : 0;
  const logs = ascending.map((value) => Math.log(value + offset));
  // Evenly drawn values stay linear: the logarithm is for a long tail that would squeeze the rest together.
  const spansDecades = (ascending.at(-1) ?? 0) > 1000 * smallestPositive;
  const skew = skewness(ascending);
  return skew > Math.abs(skewness(logs)) || (spansDecades && skew > 0.5) ? offset : null;
}

function skewness(values: readonly number[]): number {
  const centre = mean(values);
  return mean(values.map((value) => (value - centre) ** 3)) / standardDeviation(values) ** 3;
}

function onScale(value: number, logOffset: number | null): number {
  return logOffset === null ? value : Math.log(Math.max(value + logOffset, Number.EPSILON));
}

export function widthOf(encoding: Encoding): number {
  if (encoding.kind === 'number') return encoding.flagsMissing ? 2 : 1;
  return encoding.levels.length === 2 ? 1 : encoding.levels.length;
}

/** A level that training never saw encodes as zeros, the average of the known ones. */
export function encode(encodings: readonly Encoding[], values: readonly Value[]): Float64Array {
  const inputs: number[] = [];
  encodings.forEach((encoding, index) => {
    const value = values[index] ?? null;
    if (encoding.kind === 'number') {
      const { typical, logOffset, centre, spread } = encoding;
      const scaled = onScale(typeof value === 'number' ? value : typical, logOffset);
      inputs.push(spread > 0 ? (scaled - centre) / spread : 0);
      if (encoding.flagsMissing) inputs.push(value === null ? 1 : 0);
      return;
    }
    const level = encoding.levels.indexOf(value);
    const width = widthOf(encoding);
    // Either way, two different levels lie at a distance of 2.
    const scale = width === 1 ? 2 : Math.SQRT2;
    for (let slot = 0; slot < width; slot++) {
      inputs.push(level < 0 ? 0 : scale * (Number(slot === level) - (encoding.shares[slot] ?? 0)));
    }
  });
  return Float64Array.from(inputs);
}
