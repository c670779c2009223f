import type { Example } from './learner.js';

const MOST_BINS = 128;

/** Inputs sorted into bins once, so that a tree finds a split by counting instead of sorting. */
export interface Bins {
  width: number;
  /** The bin of each input of each sample, a sample after another. Bins are numbered across all inputs. */
  ofSample: Uint16Array;
  /** The bins of input `i` run from `firstBin[i]` up to, and without, `firstBin[i + 1]`. */
  firstBin: Int32Array;
  /** The largest value that falls into each bin: halfway to the next value seen. */
  ceilings: number[];
}

export function binInputs(samples: readonly Example[], width: number): Bins {
  const ofSample = new Uint16Array(samples.length * width);
  const firstBin = new Int32Array(width + 1);
  const ceilings: number[] = [];
  for (let input = 0; input < width; input++) {
    const values = samples.map(({ inputs }) => inputs[input] ?? 0);
    const distinct = Float64Array.from(new Set(values)).sort();
    const valuesPerBin = Math.ceil(distinct.length / MOST_BINS);
    const binOf = new Map<number, number>();
    distinct.forEach((value, rank) => {
      binOf.set(value, ceilings.length);
      const next = distinct[rank + 1];
      if (next === undefined) ceilings.push(Infinity);
      else if ((rank + 1) % valuesPerBin === 0) ceilings.push((value + next) / 2);
    });
    values.forEach((value, row) => {
      ofSample[row * width + input] = binOf.get(value) ?? 0;
    });
    firstBin[input + 1] = ceilings.length;
  }
  return { width, ofSample, firstBin, ceilings };
}

/** Reorders the rows so that those up to `bin` come first, and says how many they are. */
export function partition({ ofSample, width }: Bins, rows: Int32Array, input: number, bin: number): number {
  let leftCount = 0;
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index] ?? 0;
    rows[index] = rows[leftCount] ?? 0;
    rows[leftCount] = row;
    leftCount += Number((ofSample[row * width + input] ?? 0) <= bin);
  }
  return leftCount;
}
