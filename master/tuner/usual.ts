import { maximum } from '../../shared/statistics.js';
import type { Needs } from '../domain/lessons.js';
import { killsForMemory } from '../domain/memory-limits.js';
import type { ClusterTraits } from '../domain/situation.js';

/** Tasks of one job differ by about this much when none is unusual. */
export const PEAK_MARGIN = 1.1;
/** An unusual task may be held for seconds while its container grows, so only this share of tasks may count as one. */
const UNUSUAL_SHARE = 0.05;
/** Of two tasks that differ, either may be the usual one. */
const LEAST_TASKS = 3;

/** The largest of these, apart from one, or one in twenty, that stand out above the rest. 0 of none. */
export function usualMost(valuesMb: readonly number[]): number {
  const unusual = valuesMb.length < LEAST_TASKS ? 0 : Math.max(1, Math.floor(valuesMb.length * UNUSUAL_SHARE));
  const restMb = valuesMb.toSorted((one, other) => other - one)[unusual] ?? 0;
  return maximum(valuesMb.filter((valueMb) => valueMb <= restMb * PEAK_MARGIN));
}

/** Whether a task outlives a container that is too small for it. */
export const mayOutgrow = (cluster: ClusterTraits) => cluster.growsContainers || !killsForMemory(cluster);

/** What the next task is taken to use, from what others did. */
export function likelyMb(cluster: ClusterTraits, valuesMb: readonly number[]): number {
  return mayOutgrow(cluster) ? usualMost(valuesMb) : maximum(valuesMb);
}

/** With an ordinary task's figures in place of the largest, where those are known. */
export const asUsual = (needs: Needs): Needs => ({ ...needs, ...needs.usual });

/** So that all sizes rest on the largest figures. */
export const atMost = (needs: Needs): Needs => ({ ...needs, usual: undefined });

export function withProgramTimes(needs: Needs, factor: number): Needs {
  const { programHeapMb, usual } = needs;
  return {
    ...needs,
    programHeapMb: programHeapMb * factor,
    usual: usual && { ...usual, programHeapMb: usual.programHeapMb * factor },
  };
}
