import type { Bar } from '../page-views.js';

export interface Placed {
  bar: Bar;
  lane: number;
}

/** Puts each bar in the first lane that is free, so that height shows how many ran at once. Bars come by start. */
export function placeInLanes(bars: readonly Bar[]): { placed: Placed[]; laneCount: number } {
  const freeFromMs: number[] = [];
  const placed = bars.map((bar) => {
    const free = freeFromMs.findIndex((timeMs) => timeMs <= bar.startMs);
    const lane = free < 0 ? freeFromMs.length : free;
    freeFromMs[lane] = bar.startMs + bar.durationMs;
    return { bar, lane };
  });
  return { placed, laneCount: freeFromMs.length };
}
