import { mean, median, sum } from '../../shared/statistics.js';
import type { Attempt } from '../domain/attempt.js';
import type { Stage } from '../domain/job.js';
import { type CoreClaim, progressOf, runningIn, type Situation, upstreamOf } from '../domain/situation.js';
import type { Capacity } from './capacity.js';
import { ownContainerMb } from './reservation.js';

/** A task younger than this does not show in its node's samples yet. Summaries take longer to show it. */
const UNSEEN_MS = { eachSecond: 6000, summed: 12_000 };
/** A node's sample still shows a task that has just ended, so each second's are smoothed over this long. */
const SMOOTHED_MS = 5000;
const SPARE_BELOW_BUSY_SHARE = 0.8;
const FULL_SHARE = 0.95;
/** The last task is let in where this much of it fits. Otherwise one of two cores would idle beside the daemons. */
const LEAST_FITTING_SHARE = 0.15;
/** JVMs' compilers and collectors spread onto a core that idles. This much of what they take can go to a task. */
const BACKGROUND_CORES = 0.5;
/** Where a job runs alone, this much of what else runs is taken for the daemons' work on its behalf. */
const SERVING_CORES = 0.3;
/** A task that uses less is waiting for something, which more tasks might overload. */
const LEAST_TASK_CORES = 0.3;
const LATEST_ENDED = 4;

export interface Spare {
  /** How many more may start than would stay. Below 0 where the job has more than its share. */
  tasks: number;
  /** What the job takes from the others if it goes on to run this many, of which `dueAtOnce` need no spare core. */
  claimFor(atOnce: number, dueAtOnce: number): Pick<CoreClaim, 'cores' | 'usedCores'>;
  wanted: boolean;
}

/** The cores that a task needs, from those that it got. One that got no more than one is taken to have one thread. */
function demandCores(usedCores: number, { contention }: Attempt): number {
  return Math.min(usedCores * contention, usedCores > 1 ? Infinity : 1);
}

const demandNow = (attempt: Attempt) => demandCores(attempt.cpuCores, attempt);

/** The cores and real memory that nobody else uses. Jobs that want them share them equally, and none takes what another has claimed. */
export class SpareRoom {
  private othersUse: { atMs: number; cores: number }[] = [];

  constructor(private readonly stage: Stage) {}

  /** `leaving` are the job's attempts, of any stage, that will have ended before a new one has started. */
  measure(
    situation: Situation,
    capacity: Capacity | undefined,
    untunedAtOnce: number,
    leaving: ReadonlySet<Attempt>,
  ): Spare {
    const { job, othersClaim, seesEachSecond } = situation;
    const progress = progressOf(situation, this.stage);
    const { running, starting, ended, waiting } = progress;
    const seen = running.filter(({ durationMs }) => durationMs >= UNSEEN_MS[seesEachSecond ? 'eachSecond' : 'summed']);
    const done = ended.slice(-LATEST_ENDED).filter(({ state, cpuMs }) => state === 'succeeded' && cpuMs > 0);
    const demands = [
      seen.map(demandNow),
      done.map((attempt) => demandCores(attempt.cpuMs / attempt.durationMs, attempt)),
    ].filter(({ length }) => length > 0);
    const isMeasured = demands.length > 0;
    const taskCores = isMeasured ? Math.max(...demands.map(mean)) : 1;
    // A job whose tasks have yet to be seen is counted in, or the first to be seen would take everything.
    const wanted = job.staysInCluster && taskCores >= LEAST_TASK_CORES;
    const usedCores = Math.max(0, seen.length - untunedAtOnce) * taskCores;
    const claimFor = (atOnce: number, dueAtOnce: number) => ({
      cores: Math.max(0, atOnce - Math.max(dueAtOnce, seen.length)) * taskCores,
      usedCores,
    });
    // A later stage's first tasks are judged by what was seen before they were asked for.
    const othersCores = capacity ? this.othersCores(situation, capacity) : 0;
    if (!capacity || !wanted || waiting === 0) return { tasks: 0, claimFor, wanted };

    const stays = (attempt: Attempt) => !leaving.has(attempt);
    const inOtherStages = situation.progress.flatMap((other) => (other === progress ? [] : other.running));
    const freeCores =
      SPARE_BELOW_BUSY_SHARE * capacity.cores - othersCores - sum(inOtherStages.filter(stays).map(demandNow));
    const share = 1 / (1 + othersClaim.jobs);
    const sharedCores = freeCores - untunedAtOnce * taskCores + othersClaim.usedCores;
    const byShare = untunedAtOnce + Math.max(1, (sharedCores * share) / taskCores);
    const unclaimedCores = freeCores - othersClaim.cores;
    // What a task gets of cores that are all taken says too little of what it would use.
    const threadCores = capacity.busyShare >= FULL_SHARE ? 1 : Math.min(1, taskCores);
    const fitting = Math.min(unclaimedCores / threadCores, (unclaimedCores + BACKGROUND_CORES) / taskCores);
    const byCores = Math.min(fitting, byShare) + 1 - LEAST_FITTING_SHARE;
    const spareMb = capacity.spareMemoryMb * share;
    const byMemory = isMeasured
      ? seen.filter(stays).length + spareMb / mean([...seen, ...done].map(({ settings }) => settings.containerMb))
      : untunedAtOnce + spareMb / ownContainerMb(situation, this.stage);
    const atOnce = Math.min(byCores, byMemory, isMeasured ? Infinity : this.mostUnmeasured(situation, untunedAtOnce));
    // Where even the untuned number has no cores to spare, nor has a task that starts a moment early.
    const tasks = byCores < untunedAtOnce ? 0 : Math.floor(atOnce) - running.filter(stays).length - starting.length;
    return { tasks, claimFor, wanted };
  }

  /** Only tasks whose input is known can start small. Their need is a guess, so few more risk having to grow. */
  private mostUnmeasured(situation: Situation, untunedAtOnce: number): number {
    return upstreamOf(situation, this.stage).some(({ partitions }) => partitions.tasks > 0) ? 2 * untunedAtOnce : 0;
  }

  /** In use by anything but the job's tasks. */
  private othersCores(situation: Situation, { cores, busyShare }: Capacity): number {
    const { nowMs, seesEachSecond, applications } = situation;
    const ownCores = sum(runningIn(situation).map(({ cpuCores }) => cpuCores)) + (applications > 1 ? 0 : SERVING_CORES);
    const nowCores = Math.max(0, busyShare * cores - ownCores);
    if (!seesEachSecond) return nowCores;
    this.othersUse = this.othersUse.filter(({ atMs }) => nowMs - atMs < SMOOTHED_MS);
    this.othersUse.push({ atMs: nowMs, cores: nowCores });
    return median(this.othersUse.map((use) => use.cores));
  }
}
