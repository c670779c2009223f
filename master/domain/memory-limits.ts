import type { ClusterTraits } from './situation.js';

export type MemoryKind = 'physical' | 'virtual';

/** Of a machine's real memory. */
export const KEPT_FREE_MEMORY_SHARE = 0.1;

/** Whether YARN kills a container that is too small for its task, by either of its checks. */
export function killsForMemory({ enforcesMemory, virtualRatio }: ClusterTraits): boolean {
  return enforcesMemory || virtualRatio !== undefined;
}
