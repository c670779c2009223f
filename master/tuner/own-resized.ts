import { type Attempt, OWN_RESIZED, type Proposal, ranAsOwn } from '../domain/attempt.js';
import type { Stage } from '../domain/job.js';
import { killsForMemory } from '../domain/memory-limits.js';
import { sortBufferMb } from '../domain/settings.js';
import { progressOf, type Situation, type StageProgress } from '../domain/situation.js';
import { recentSuccesses } from './needs.js';
import { containerFor, ownContainerMb, peakChargedMb } from './reservation.js';
import { likelyMb, PEAK_MARGIN } from './usual.js';

/** A JVM's memory climbs quickly while it starts, and says little before this. */
export const SETTLED_MS = 5000;
/** Hadoop's code and a small program start in this much heap, beside any sort buffer. */
const FIRST_HEAP_MB = 96;
/** The same for their whole process. */
const FIRST_RESIDENT_MB = 340;
const LATEST_PEERS = 8;

/** The latest tasks to succeed with the job's own settings, or else with ours. */
export function latestPeers(progress: StageProgress, asOwn: boolean): readonly Attempt[] {
  const peers = asOwn ? progress.baseline : recentSuccesses(progress).filter((attempt) => !ranAsOwn(attempt));
  return peers.slice(-LATEST_PEERS).filter(({ peakRssMb }) => peakRssMb > 0);
}

/** What a task with the job's own settings is taken to need until one has ended, even if it uses less so far. */
export function firstResidentMb(stage: Stage): number {
  return sortBufferMb(stage, stage.own) + FIRST_RESIDENT_MB;
}

/**
 * For tasks of which too little is known to compute settings. With nothing measured they start small only where
 * `couldAllGrow`, so that a wrong guess costs a moment; elsewhere they shrink once their use is seen.
 */
export function ownResized(situation: Situation, stage: Stage, couldAllGrow: boolean, earlierPeakMb = 0): Proposal {
  const { cluster } = situation;
  const { own } = stage;
  const ended = latestPeers(progressOf(situation, stage), true);
  const running = progressOf(situation, stage).running.filter((attempt) => ranAsOwn(attempt) && attempt.peakRssMb > 0);
  const usedMb = Math.max(
    likelyMb(
      cluster,
      [...ended, ...running].map((peer) => peakChargedMb(cluster, peer)),
    ) * PEAK_MARGIN,
    ended.length > 0 ? 0 : Math.max(firstResidentMb(stage), earlierPeakMb * PEAK_MARGIN),
  );
  const settled = running.some(({ durationMs }) => durationMs >= SETTLED_MS);
  // A JVM's address space cannot be guessed.
  const guessed = couldAllGrow && cluster.virtualRatio === undefined;
  const shrinks = cluster.growsContainers
    ? ended.length > 0 || settled || guessed
    : ended.length > 0 && !killsForMemory(cluster);
  const containerMb = containerFor(cluster, usedMb);
  const settings = {
    ...own,
    initialHeapMb: Math.min(own.heapMb, sortBufferMb(stage, stage.own) + FIRST_HEAP_MB),
    containerMb: shrinks && containerMb < ownContainerMb(situation, stage) ? containerMb : own.containerMb,
  };
  return { label: OWN_RESIZED, settings };
}
