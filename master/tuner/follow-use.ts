import { grantedMb, LEAST_NON_HEAP_MB } from '../../shared/constraints.js';
import { maximum, mean } from '../../shared/statistics.js';
import { type Attempt, ranAsOwn } from '../domain/attempt.js';
import { isSource } from '../domain/job.js';
import type { ClusterTraits, Situation } from '../domain/situation.js';
import { firstResidentMb, SETTLED_MS } from './own-resized.js';
import { chargedMb, containerFor, HOLD_MARGIN_MB, peakChargedMb } from './reservation.js';
import { PEAK_MARGIN } from './usual.js';

// The sizes that one running container should have, from its samples. They are taken once a second.

/** Growing takes two or three heartbeats. */
const LOOK_AHEAD_SAMPLES = 3;
/** A new size leaves room for this many seconds of the present rise. */
const ROOM_FOR_SAMPLES = 8;
/** A smaller change is not worth the calls to YARN. */
const LEAST_SHRINK = { share: 0.2, mb: 128 };

export function usedMb(cluster: ClusterTraits, { recentRssMb, peakVirtualMb }: Attempt): number {
  return chargedMb(cluster, recentRssMb.at(-1) ?? 0, peakVirtualMb);
}

/** The smallest container in which it could go on for now. */
export function leastMb(cluster: ClusterTraits, attempt: Attempt): number {
  return grantedMb(usedMb(cluster, attempt) + 2 * HOLD_MARGIN_MB, cluster.limits);
}

/** A sample from before its container grew still shows it stopped, but no longer near its limit. */
export function isHeld(cluster: ClusterTraits, attempt: Attempt): boolean {
  return attempt.stopped && attempt.holdLimitMb > 0 && leastMb(cluster, attempt) > attempt.settings.containerMb;
}

export function risesMb({ recentRssMb }: Attempt, count: number): number[] {
  const latest = recentRssMb.slice(-count - 1);
  return latest.slice(1).map((rssMb, at) => rssMb - (latest[at] ?? 0));
}

/** A rise that neither starting nor filling the initial heap explains; else 0. */
function steadyRiseMb(attempt: Attempt): number {
  const { recentRssMb, durationMs, settings } = attempt;
  const count = recentRssMb.length;
  const [earlierMb = 0, previousMb = 0, nowMb = 0] = [
    recentRssMb[count - 3],
    recentRssMb[count - 2],
    recentRssMb[count - 1],
  ];
  const filling = nowMb <= settings.initialHeapMb + 2 * LEAST_NON_HEAP_MB;
  return durationMs < SETTLED_MS || count < 3 || filling
    ? 0
    : Math.max(0, Math.min(nowMb - previousMb, previousMb - earlierMb));
}

export function largerMb(cluster: ClusterTraits, attempt: Attempt): number | undefined {
  const [nowMb, sizeMb] = [usedMb(cluster, attempt), attempt.settings.containerMb];
  const held = isHeld(cluster, attempt);
  if (!held && nowMb + LOOK_AHEAD_SAMPLES * steadyRiseMb(attempt) + HOLD_MARGIN_MB <= sizeMb) return undefined;
  // Each hold costs seconds, so a task that has met one is given enough not to meet the next soon.
  const riseMb = held ? maximum(risesMb(attempt, 3)) : steadyRiseMb(attempt);
  const scaledMb = grantedMb(sizeMb * (held ? 2 : 1.25), cluster.limits);
  return Math.max(scaledMb, containerFor(cluster, nowMb + ROOM_FOR_SAMPLES * riseMb));
}

/** A quick test that most containers, being the right size already, fail. */
export function mayShrink({ settings, peakRssMb }: Attempt): boolean {
  return settings.containerMb - peakRssMb >= LEAST_SHRINK.mb;
}

/** `peersMb` is what the latest like tasks usually took, if any has ended. */
export function smallerMb({ cluster }: Situation, attempt: Attempt, peersMb: number | undefined): number | undefined {
  // A JVM that has run other tasks has settled, but only like tasks can tell what this one is about to take.
  const ageMs = attempt.durationMs + (peersMb === undefined ? 0 : attempt.inheritedMs);
  if (ageMs < SETTLED_MS || attempt.recentRssMb.length < 3) return undefined;
  const riseMb = Math.max(0, mean(risesMb(attempt, 2)));
  const peakMb = Math.max(peakChargedMb(cluster, attempt), peersMb ?? 0) * PEAK_MARGIN;
  const guessedMb = ranAsOwn(attempt) ? firstResidentMb(attempt.stage) : (attempt.choice?.guessedMb ?? 0);
  const firstMb = peersMb === undefined ? guessedMb : 0;
  const fittingMb = containerFor(
    cluster,
    Math.max(peakMb, firstMb, usedMb(cluster, attempt) + ROOM_FOR_SAMPLES * riseMb),
  );
  // A computed size is for what it has yet to do, such as fetching its input.
  const isComputed = !ranAsOwn(attempt) && attempt.choice?.guessedMb === undefined;
  const unfinished = isComputed && (peersMb === undefined || !isSource(attempt.stage));
  const wantedMb = Math.max(fittingMb, unfinished ? (attempt.choice?.settings.containerMb ?? 0) : 0);
  return isWorthShrinking(attempt.settings.containerMb, wantedMb) ? wantedMb : undefined;
}

export function isWorthShrinking(containerMb: number, wantedMb: number): boolean {
  return containerMb - wantedMb >= Math.max(LEAST_SHRINK.mb, LEAST_SHRINK.share * containerMb);
}
