import { clamp, mean, sum } from '../../shared/statistics.js';
import { type Attempt, ranAsOwn } from '../domain/attempt.js';
import type { Stage } from '../domain/job.js';
import type { Room } from '../domain/plan.js';
import {
  type CoreClaim,
  type Explain,
  progressOf,
  runningUpTo,
  type Situation,
  type StageProgress,
} from '../domain/situation.js';
import { type Capacity, capacityOf } from './capacity.js';
import { CoreLimit } from './core-limit.js';
import { fullSized, recentSuccesses } from './needs.js';
import { ownContainerMb } from './reservation.js';

/** From an ask to a starting JVM, at a NodeManager heartbeat of one second. */
const HANDOVER_MS = 1200;
/** On average, at a sample a second. */
const SAMPLE_AGE_MS = 500;
/** A task younger than this does not show in its node's samples yet. Summaries take longer to show it. */
const UNSEEN_MS = { eachSecond: 6000, summed: 12_000 };
const SPARE_BELOW_BUSY_SHARE = 0.8;
/** A task that uses less is waiting for something, which more tasks might overload. */
const LEAST_TASK_CORES = 0.3;
const REFUSED_MS = 4000;
const SQUEEZED_MS = 10_000;

export interface Pace {
  /** For tasks with the job's own container size. */
  room: Room;
  /** And with a smaller one, with which YARN would let more run than it does untuned. */
  roomIfSmaller: Room;
  /** Whether all that may run now would surely fit at the job's own size. */
  couldAllGrow: boolean;
  claim: CoreClaim;
}

/**
 * Running tasks that should have ended by the time a container asked for now has started. They are judged by CPU time,
 * which an overlap does not stretch, and against the quickest of late: an early ask costs less than an idle core.
 */
function leaving(progress: StageProgress): number {
  const recent = fullSized(recentSuccesses(progress).slice(-4));
  const quickestMs = (peers: Attempt[]) => Math.min(...peers.map(({ cpuMs }) => cpuMs));
  const own = recent.filter(ranAsOwn);
  const [ownMs, tunedMs] = [quickestMs(own.length > 0 ? own : recent), quickestMs(recent)];
  return progress.running.filter(({ choice, cpuMs, cpuCores }) => {
    const leftMs = ((ranAsOwn({ choice }) ? ownMs : tunedMs) - cpuMs) / cpuCores;
    return leftMs < HANDOVER_MS + SAMPLE_AGE_MS && leftMs > -2 * HANDOVER_MS;
  }).length;
}

/** Chooses how many tasks of one stage run at once. */
export class Pacer {
  private readonly coreLimit: CoreLimit;
  private untunedAtOnce = 1;
  private squeezedSinceMs?: number;
  private unusableMb = 0;
  private refused?: { running: number; sinceMs: number };

  constructor(
    private readonly stage: Stage,
    private readonly explain: Explain,
  ) {
    this.coreLimit = new CoreLimit(stage, explain);
  }

  pace(situation: Situation): Pace {
    const progress = progressOf(situation, this.stage);
    const capacity = capacityOf(situation);
    const active = progress.running.length + progress.starting.length;
    const limit = this.coreLimit.update(situation, capacity);
    // A limit above the cores already keeps them busy through a handover.
    const withHandovers =
      Math.min(limit, capacity?.cores ?? limit) +
      (limit < Infinity && situation.seesEachSecond && !situation.job.sharedContainers?.reuseIsOn
        ? leaving(progress)
        : 0);
    const room = clamp(Math.max(limit, withHandovers) - active, 0, progress.waiting);

    const spare = this.spareTasks(situation, capacity);
    this.trackUnusable(situation, room);
    this.untunedAtOnce = Math.max(this.untunedAtOnce, this.fittingNow(situation));
    const dueAtOnce = Math.max(this.untunedAtOnce, this.trackSqueezedShare(situation));
    if (spare.tasks > 0 && room > 0 && active >= this.untunedAtOnce) {
      const message = 'More tasks are allowed at once than would fit untuned, as samples show spare cores and memory.';
      this.explain({ rule: 'more-at-once', stage: this.stage, message });
    }
    const roomIfSmaller = Math.min(room, Math.max(0, dueAtOnce - active, spare.tasks));
    const extraTasks = clamp(active + roomIfSmaller - dueAtOnce, 0, spare.unseenTasks + roomIfSmaller);
    return {
      room: { atOnce: limit, now: room },
      roomIfSmaller: { atOnce: Math.min(limit, dueAtOnce), now: roomIfSmaller },
      couldAllGrow: active + roomIfSmaller <= this.surelyFitting(situation),
      claim: {
        jobs: Number(room > 0 && spare.wanted),
        cores: extraTasks * spare.taskCores,
        usedCores: spare.usedCores,
      },
    };
  }

  /** Spare cores are shared equally among the jobs that want them, and none takes what another has claimed. */
  private spareTasks(situation: Situation, capacity: Capacity | undefined) {
    const { job, othersClaim } = situation;
    const { running, starting } = progressOf(situation, this.stage);
    const unseenMs = situation.seesEachSecond ? UNSEEN_MS.eachSecond : UNSEEN_MS.summed;
    const seen = running.filter((attempt) => attempt.durationMs >= unseenMs);
    const unseenTasks = running.length - seen.length + starting.length;
    const taskCores = mean(seen.map((attempt) => attempt.cpuCores));
    // A job whose tasks have yet to be seen is counted in, or the first to be seen would take everything.
    const wanted = job.staysInCluster && !(taskCores < LEAST_TASK_CORES);
    if (!capacity || !wanted || seen.length === 0) return { tasks: 0, taskCores: 0, usedCores: 0, unseenTasks, wanted };
    const spareCores = (SPARE_BELOW_BUSY_SHARE - capacity.busyShare) * capacity.cores;
    const share = 1 / (1 + othersClaim.jobs);
    const usedCores = Math.max(0, seen.length - this.untunedAtOnce) * taskCores;
    const dueCores = Math.max(taskCores, (spareCores + usedCores + othersClaim.usedCores) * share);
    const byCores = Math.min(spareCores - othersClaim.cores, dueCores - usedCores) / taskCores;
    const byMemory = (capacity.spareMemoryMb * share) / mean(seen.map((attempt) => attempt.settings.containerMb));
    return { tasks: Math.floor(Math.min(byCores, byMemory)) - unseenTasks, taskCores, usedCores, unseenTasks, wanted };
  }

  /** Headroom is summed over the nodes. What stays free while own-size asks wait is in pieces too small for one. */
  private trackUnusable(situation: Situation, room: number): void {
    const { nowMs, headroomMb } = situation;
    const { running, starting, ended } = progressOf(situation, this.stage);
    const ownMb = ownContainerMb(situation, this.stage);
    const firstWave =
      ended.length === 0 && running.length > 0 && running.every(({ settings }) => settings.containerMb >= ownMb);
    if (!firstWave || room === 0 || starting.length > 0) {
      this.refused = undefined;
    } else if (this.refused?.running !== running.length) {
      this.refused = { running: running.length, sinceMs: nowMs };
    } else if (nowMs - this.refused.sinceMs >= REFUSED_MS) {
      this.unusableMb = headroomMb;
      this.untunedAtOnce = running.length;
    }
  }

  /** What the job holds and could still get. Granted containers are left out, as the headroom may predate them. */
  private withinReachMb(situation: Situation): number {
    const held = runningUpTo(situation, this.stage);
    return situation.headroomMb + sum(held.map(({ settings }) => settings.containerMb));
  }

  /** Every node but one may have a remainder that is just too small for a container. */
  private surelyFitting(situation: Situation): number {
    const ownMb = ownContainerMb(situation, this.stage);
    const remaindersMb = Math.max(0, situation.clusterNodes - 1) * Math.max(0, ownMb - situation.cluster.limits.stepMb);
    return Math.floor((this.withinReachMb(situation) - remaindersMb) / ownMb);
  }

  /** Untuned, the job would fill what is within its reach with containers of its own size. */
  private fittingNow(situation: Situation): number {
    const { headroomMb, returnedByApplicationMasterMb } = situation;
    const usableMb =
      this.withinReachMb(situation) - returnedByApplicationMasterMb - Math.min(headroomMb, this.unusableMb);
    return Math.floor(usableMb / ownContainerMb(situation, this.stage));
  }

  /**
   * Where others take all that is freed, headroom never shows what the job could have, so it asks for an equal share.
   * That is a guess, and an outside service must not bear its error.
   */
  private trackSqueezedShare(situation: Situation): number {
    const { nowMs, headroomMb, cluster, clusterNodes, applications, job } = situation;
    const ownMb = ownContainerMb(situation, this.stage);
    const crowded = progressOf(situation, this.stage).waiting > 0 && headroomMb < ownMb && applications > 1;
    const squeezed = crowded && job.staysInCluster && this.fittingNow(situation) < this.untunedAtOnce;
    this.squeezedSinceMs = squeezed ? (this.squeezedSinceMs ?? nowMs) : undefined;
    if (nowMs - (this.squeezedSinceMs ?? nowMs) < SQUEEZED_MS) return 0;
    return Math.floor((clusterNodes * cluster.nodeMb) / applications / ownMb);
  }
}
