import { grantedMb } from '../../shared/constraints.js';
import { type Attempt, ranAsOwn } from '../domain/attempt.js';
import { killsForMemory } from '../domain/memory-limits.js';
import type { ResizePlan } from '../domain/plan.js';
import { type ClusterTraits, type Explain, runningIn, type Situation, upstreamOf } from '../domain/situation.js';
import { Decreases } from './decreases.js';
import { isHeld, largerMb, leastMb, mayShrink, smallerMb } from './follow-use.js';
import { Holds } from './holds.js';
import { latestPeers, SETTLED_MS } from './own-resized.js';
import { growthFor, type RescueLimits } from './rescue.js';
import { keepsSizeBecause, ownContainerMb, peakChargedMb } from './reservation.js';
import { usualMost } from './usual.js';

const CALM_AFTER_GROWTH_MS = 10_000;
/** Two summaries have been missed. */
const UNSAMPLED_MS = 12_000;
/** An increase stands unchanged this long, since asking anew gives up the place that YARN keeps for it on its node. */
const ASK_STANDS_MS = 10_000;
/** An increase is overdue within these bounds. For a task that is held there is no upper one. */
const OVERDUE_MS = { from: 2000, until: 30_000 };

/** Three samples, from which a rise can be told. */
const SHOWS_NEED_MS = 3000;

const sizeOf = ({ settings }: Attempt) => settings.containerMb;

/** The size of a task that has just taken over a smaller container from another; else 0. */
function plannedMb({ limits }: ClusterTraits, attempt: Attempt): number {
  const { inheritedMs, durationMs, choice } = attempt;
  const sizeMb =
    choice && inheritedMs > 0 && durationMs < SETTLED_MS ? grantedMb(choice.settings.containerMb, limits) : 0;
  return sizeMb > sizeOf(attempt) ? sizeMb : 0;
}

/** Makes running containers follow their tasks' use. */
export class Resizing {
  /** Whether the last plan had a container wait to grow. */
  isGrowing = false;
  private readonly holds = new Holds();
  private readonly unconfirmed = new Decreases();
  private outgrownSinceMs = new Map<Attempt, number>();
  /** Each attempt's age when it had all its input. */
  private readonly fedAtMs = new WeakMap<Attempt, number>();
  private readonly asked = new WeakMap<Attempt, { containerMb: number; atMs: number }>();

  constructor(
    private readonly rescueLimits: RescueLimits,
    private readonly explain: Explain,
  ) {}

  /** In any scope, containers that are small already are seen through. `growth` also rescues others. */
  plan(situation: Situation, scope: 'all' | 'growth' | 'ours'): ResizePlan {
    const running = scope === 'ours' ? runningIn(situation).filter(({ choice }) => choice) : runningIn(situation);
    const { nowMs, cluster } = situation;
    const { unconfirmed } = this;
    unconfirmed.review(nowMs);
    const larger = this.askIncreases(situation, running);
    const smaller = scope === 'all' ? this.decreases(situation, larger) : new Map<Attempt, number>();
    const ended = this.holds.endOverdue(situation, running);
    this.isGrowing = larger.size > 0;
    // A task learns of a lower limit before its container shrinks, and of a higher one after that has grown.
    const limits = (killsForMemory(cluster) ? running : [])
      .map((attempt) => ({
        attempt,
        limitMb: unconfirmed.sizeMbOf(attempt) ?? smaller.get(attempt) ?? sizeOf(attempt),
      }))
      .filter(({ attempt, limitMb }) => this.holds.tellIfDue(situation, attempt, limitMb));
    const ready = [...smaller].filter(([{ holdLimitMb }, containerMb]) =>
      killsForMemory(cluster) ? holdLimitMb > 0 && holdLimitMb <= containerMb : true,
    );
    const message = 'YARN is asked to shrink running containers to what their tasks use.';
    for (const [{ stage }] of ready) this.explain({ rule: 'shrink', stage, message });
    const resizes = [...larger, ...unconfirmed.stillNamed(nowMs), ...ready]
      .filter(([attempt]) => !ended.includes(attempt))
      .map(([{ id }, containerMb]) => ({ attemptId: id, containerMb }));
    if (killsForMemory(cluster))
      for (const [attempt, containerMb] of ready) unconfirmed.add(attempt, containerMb, nowMs);
    const withholdsAsks = this.trackOverdue(situation, [...larger.keys()]);
    return { resizes, limits, withholdsAsks, abandonedAttemptIds: ended.map(({ id }) => id) };
  }

  private trackOverdue({ nowMs, cluster }: Situation, growing: readonly Attempt[]): boolean {
    const outgrown = growing.filter((attempt) => leastMb(cluster, attempt) > sizeOf(attempt));
    this.outgrownSinceMs = new Map(outgrown.map((attempt) => [attempt, this.outgrownSinceMs.get(attempt) ?? nowMs]));
    return [...this.outgrownSinceMs].some(
      ([attempt, sinceMs]) =>
        nowMs - sinceMs >= OVERDUE_MS.from && (isHeld(cluster, attempt) || nowMs - sinceMs < OVERDUE_MS.until),
    );
  }

  /** Oldest first, and so served: if all grew a little, a node could fill up with tasks of which none can end. */
  private askIncreases(situation: Situation, running: readonly Attempt[]): Map<Attempt, number> {
    const { nowMs, cluster } = situation;
    const wishes = [];
    for (const attempt of running) {
      if (this.unconfirmed.sizeMbOf(attempt)) continue;
      const ask = this.asked.get(attempt);
      const unmetMb = ask ? ask.containerMb - sizeOf(attempt) : 0;
      if (ask && unmetMb > 0 && nowMs - ask.atMs < ASK_STANDS_MS) {
        wishes.push({ attempt, wishMb: ask.containerMb, stands: true });
        continue;
      }
      // The headroom is the whole cluster's, and its own node may have room only for less.
      const mostMb =
        unmetMb > 0
          ? Math.max(leastMb(cluster, attempt), grantedMb(sizeOf(attempt) + unmetMb / 4, cluster.limits))
          : Infinity;
      const wishMb = Math.min(this.wishMb(situation, attempt) ?? 0, mostMb);
      if (wishMb > sizeOf(attempt)) wishes.push({ attempt, wishMb, stands: false });
    }
    const increases = new Map<Attempt, number>();
    const fullNodes = new Set<string>();
    let roomMb = situation.headroomMb;
    for (const { attempt, wishMb, stands } of wishes.sort(
      (one, other) => one.attempt.startMs - other.attempt.startMs,
    )) {
      const affordableMb = sizeOf(attempt) + cluster.limits.stepMb * Math.floor(roomMb / cluster.limits.stepMb);
      // Beyond the headroom an increase blocks the job's other asks, so only what a task cannot do without is asked.
      const neededMb = fullNodes.has(attempt.node) ? 0 : leastMb(cluster, attempt);
      const containerMb = stands ? wishMb : Math.min(wishMb, Math.max(affordableMb, neededMb));
      if (containerMb > affordableMb) fullNodes.add(attempt.node);
      if (containerMb <= sizeOf(attempt)) continue;
      if (!stands) this.ask(situation, attempt, containerMb);
      roomMb = Math.max(0, roomMb - (containerMb - sizeOf(attempt)));
      increases.set(attempt, containerMb);
    }
    return increases;
  }

  private wishMb(situation: Situation, attempt: Attempt): number | undefined {
    const ownMb = ownContainerMb(situation, attempt.stage);
    if (sizeOf(attempt) >= ownMb) return growthFor(situation, attempt, this.rescueLimits);
    if (!attempt.choice?.resizable) return undefined;
    const neededMb = Math.max(plannedMb(situation.cluster, attempt), largerMb(situation.cluster, attempt) ?? 0);
    const wishMb = this.isUnsafeSmall(situation, attempt) ? ownMb : neededMb;
    return wishMb && Math.min(wishMb, ownMb);
  }

  private ask({ nowMs, cluster }: Situation, attempt: Attempt, containerMb: number): void {
    this.asked.set(attempt, { containerMb, atMs: nowMs });
    const reason =
      plannedMb(cluster, attempt) > 0
        ? 'has taken over a container, and is expected to need more than'
        : 'may come to need more than';
    const state = isHeld(cluster, attempt) ? 'is held at the limit of' : reason;
    this.explain({
      rule: `growth:${attempt.id}`,
      stage: attempt.stage,
      message: `${attempt.id} ${state} its ${sizeOf(attempt)} MB, so YARN is asked for ${containerMb} MB.`,
      evidence: { rssMb: Math.round(attempt.recentRssMb.at(-1) ?? 0), containerMb },
    });
  }

  private decreases(situation: Situation, growing: ReadonlyMap<Attempt, number>): Map<Attempt, number> {
    const { nowMs, cluster } = situation;
    const decreases = new Map<Attempt, number>();
    for (const progress of situation.progress) {
      const [tunedPeersMb, ownPeersMb] = [false, true].map((asOwn) => {
        const peers = latestPeers(progress, asOwn);
        return peers.length > 0 ? usualMost(peers.map((peer) => peakChargedMb(cluster, peer))) : undefined;
      });
      for (const attempt of progress.running) {
        if (!mayShrink(attempt) || this.unconfirmed.sizeMbOf(attempt)) continue;
        const calm =
          !growing.has(attempt) && nowMs - (this.asked.get(attempt)?.atMs ?? -Infinity) >= CALM_AFTER_GROWTH_MS;
        if (!calm || !attempt.choice?.resizable || this.isUnsafeSmall(situation, attempt)) continue;
        if (tunedPeersMb === undefined && !this.hasShownNeed(situation, attempt)) continue;
        const containerMb = smallerMb(situation, attempt, ranAsOwn(attempt) ? ownPeersMb : tunedPeersMb);
        if (containerMb !== undefined) decreases.set(attempt, containerMb);
      }
    }
    return decreases;
  }

  /** What a task of unknown need holds while its JVM starts, or while it waits for its input, says nothing. */
  private hasShownNeed(situation: Situation, attempt: Attempt): boolean {
    const { stage, choice, confirmed, durationMs } = attempt;
    if (!stage.hasUnknownNeed || choice?.guessedMb === undefined) return true;
    const isFed = confirmed && upstreamOf(situation, stage).every((source) => source.succeeded >= source.stage.count);
    if (isFed && !this.fedAtMs.has(attempt)) this.fedAtMs.set(attempt, durationMs);
    return durationMs - (this.fedAtMs.get(attempt) ?? Infinity) >= SHOWS_NEED_MS;
  }

  /** However little it uses now: nothing would hold it or see it grow, or its node has no real memory to spare. */
  private isUnsafeSmall(situation: Situation, attempt: Attempt): boolean {
    const { nowMs, cluster, job } = situation;
    const { confirmed, holdLimitMb, durationMs, sampledAtMs, nodeIsShortOfMemory, stage } = attempt;
    const unheld = killsForMemory(cluster) && confirmed && holdLimitMb === 0 && durationMs >= SETTLED_MS;
    const unsampled = nowMs - sampledAtMs > UNSAMPLED_MS;
    const leftAlone = job.watchOnlyBecause ?? keepsSizeBecause(situation, stage);
    return unheld || unsampled || nodeIsShortOfMemory || leftAlone !== undefined;
  }
}
