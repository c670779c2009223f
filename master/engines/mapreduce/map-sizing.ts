import type { TaskSettings } from '../../../shared/catalogue.js';
import { LARGEST_SORT_MB } from '../../../shared/constraints.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import { fits, type Sizing, sortFactorFor, withLocked, withMemory } from '../../tuner/sizing.js';

export const ONE_SPILL_PERCENT = 0.99;
export const LEAST_SORT_MB = 8;
/** Splits of one size differ a little in what they emit. */
const OUTPUT_MARGIN = 1.03;
/** A combiner that leaves less than this makes spills cheap. The same one leaves more in a small buffer. */
const STRONG_COMBINER_SHARE = { inLargeBuffer: 0.5, inSmallBuffer: 0.7 };
/** Under such a combiner, this many spills from a buffer this small take little more CPU time than a few large ones. */
const SMALL_SPILLS = { sortMb: 32, most: 20 };

export function combinesStrongly({ stage, needs }: Sizing): boolean {
  const { inLargeBuffer, inSmallBuffer } = STRONG_COMBINER_SHARE;
  const { combinedShare, combinedInMb = Infinity } = needs;
  return combinedShare < (2 * combinedInMb <= stage.own.sortMb ? inSmallBuffer : inLargeBuffer);
}

export function smallSpillsMb(sizing: Sizing): number {
  const spillMb = expectedBufferMb(sizing) / SMALL_SPILLS.most;
  return Math.max(SMALL_SPILLS.sortMb, 16 * Math.ceil(spillMb / sizing.stage.own.spillPercent / 16));
}

/** What the next map will put in the sort buffer, at most. */
export function expectedBufferMb({ inputBytes, needs }: Sizing): number {
  const scale = needs.inputBytes > 0 ? inputBytes / needs.inputBytes : 1;
  return (needs.bufferBytes * scale * OUTPUT_MARGIN) / BYTES_PER_MB;
}

export function expectedSpills(sizing: Sizing, { sortMb, spillPercent }: TaskSettings): number {
  if (sizing.stage.outputs.length === 0) return 0;
  return Math.max(1, Math.ceil(expectedBufferMb(sizing) / (sortMb * spillPercent)));
}

function withBuffer(sizing: Sizing, sortMb: number): TaskSettings {
  const { own } = sizing.stage;
  // A buffer that cannot hold everything should spill early, so that the map goes on while it is written.
  const holdsAll = expectedBufferMb(sizing) <= sortMb * ONE_SPILL_PERCENT;
  const spillPercent = holdsAll ? Math.max(ONE_SPILL_PERCENT, own.spillPercent) : own.spillPercent;
  const buffered = withLocked(sizing, { ...own, spillPercent, ...sizing.preferences.values, sortMb });
  const sortFactor =
    sizing.preferences.values.sortFactor ?? sortFactorFor(expectedSpills(sizing, buffered), own.sortFactor);
  return withMemory(sizing, { ...buffered, sortFactor }, sortMb);
}

/** Section 6.2 of the paper for maps: a buffer that holds the output, in a container that holds the buffer. */
export function mapSettings(sizing: Sizing): TaskSettings {
  const { situation, stage, locked, preferences } = sizing;
  const { own } = stage;
  if (stage.outputs.length === 0) return withMemory(sizing, { ...own, ...preferences.values, sortMb: own.sortMb }, 0);
  if (locked.has('sortMb')) return withBuffer(sizing, own.sortMb);
  const oneSpillMb = Math.max(LEAST_SORT_MB, 4 * Math.ceil(expectedBufferMb(sizing) / ONE_SPILL_PERCENT / 4));
  if (preferences.values.sortMb !== undefined)
    return withBuffer(sizing, Math.min(preferences.values.sortMb, oneSpillMb));

  const oneSpill = withBuffer(sizing, Math.min(oneSpillMb, LARGEST_SORT_MB));
  const wanted = preferences.oneSpill ?? !combinesStrongly(sizing);
  const affordable = oneSpillMb <= LARGEST_SORT_MB && fits(sizing, oneSpill);
  const large = oneSpillMb <= own.sortMb || (wanted && affordable) ? oneSpill : withBuffer(sizing, own.sortMb);
  // A single spill is neither merged nor combined again, which saves a map a tenth of its CPU time or more.
  const { goal } = situation.job.options;
  if (wanted || goal === 'time' || (large === oneSpill && goal !== 'memory')) return large;
  const small = withBuffer(sizing, smallSpillsMb(sizing));
  return small.containerMb < large.containerMb ? small : large;
}

/** A quarter of the buffer; undefined once it would be too small to gain from. */
export function smallerSortMb(sortMb: number): number | undefined {
  return sortMb >= 2 * LEAST_SORT_MB ? Math.max(LEAST_SORT_MB, Math.round(sortMb / 4)) : undefined;
}
