// What a JVM that died of memory needs. The tuner gives it to a retry, and diagnose advises it.
import type { TaskSettings } from './catalogue.js';
import { DEFAULT_HEAP_RATIO, FRAMEWORK_HEAP_MB } from './constraints.js';

export type JvmSize = Pick<TaskSettings, 'containerMb' | 'heapMb'>;
type ShuffleShares = Pick<TaskSettings, 'shuffleBufferPercent' | 'singleFetchPercent'>;

/** The container that can be had for a wish. */
export type Obtainable = (wantedMb: number) => number;

/** A death does not show how much more was needed. */
const GROWTH = 2;
const CONTAINER_MARGIN = 1.05;
const LEAST_OUTSIDE_MB = 200;
/** The sort buffer has to fit in the old generation, which is two thirds of the heap, with the program beside it. */
const HEAP_PER_BUFFER = 1.75;
const LEAST_SHUFFLE_SHARE = 0.05;

/** Undefined if no larger heap fits. `sortMb` is 0 for a JVM that does not sort, and `peakRssMb` if none was seen. */
export function moreHeap(
  died: JvmSize & { sortMb: number; peakRssMb: number },
  obtainable: Obtainable,
): JvmSize | undefined {
  const bufferMb = died.sortMb > 0 ? (died.sortMb + FRAMEWORK_HEAP_MB) * HEAP_PER_BUFFER : 0;
  const wantedMb = Math.ceil(Math.max(died.heapMb * GROWTH, bufferMb));
  const outsideMb = Math.max(died.containerMb - died.heapMb, LEAST_OUTSIDE_MB);
  const containerMb = obtainable((wantedMb + outsideMb) * CONTAINER_MARGIN);
  // A small heap in a container that cannot grow may take the room that the process was not seen to use.
  const usedOutsideMb = Math.max(
    died.peakRssMb - died.heapMb,
    containerMb * (1 - DEFAULT_HEAP_RATIO),
    LEAST_OUTSIDE_MB,
  );
  const beside = (takenMb: number) => Math.min(wantedMb, Math.floor(containerMb / CONTAINER_MARGIN - takenMb));
  const heapMb = Math.max(beside(outsideMb), beside(usedOutsideMb));
  return heapMb > died.heapMb ? { containerMb, heapMb } : undefined;
}

/** For a container that was full, around the same heap. */
export function containerForOffHeapMb({ containerMb, heapMb }: JvmSize, peakRssMb: number): number {
  return Math.max(containerMb * GROWTH, heapMb / DEFAULT_HEAP_RATIO, peakRssMb * 1.15);
}

/** Unless told otherwise, the JVM allows as much in direct buffers as in its heap. */
export function moreDirectBuffers({ containerMb, heapMb }: JvmSize): { containerMb: number; directMb: number } {
  return { containerMb: containerMb + heapMb * GROWTH, directMb: heapMb * GROWTH };
}

/** A container may have `virtualRatio` times its size in address space. */
export function containerForAddressSpaceMb(containerMb: number, peakVirtualMb: number, virtualRatio?: number): number {
  return Math.max(containerMb * 1.5, virtualRatio ? (1.25 * peakVirtualMb) / virtualRatio : 0);
}

/** Undefined if the buffer is already so small that only more heap can help. */
export function smallerShuffleShares(died: ShuffleShares): ShuffleShares | undefined {
  const shuffleBufferPercent = Math.floor(50 * died.shuffleBufferPercent) / 100;
  if (shuffleBufferPercent < LEAST_SHUFFLE_SHARE) return undefined;
  return { shuffleBufferPercent, singleFetchPercent: Math.min(died.singleFetchPercent, 0.15) };
}
