import type { TaskSettings } from '../../../shared/catalogue.js';
import { grantedMb } from '../../../shared/constraints.js';
import { maximum } from '../../../shared/statistics.js';
import type { Proposal } from '../../domain/attempt.js';
import type { Stage } from '../../domain/job.js';
import type { Lesson, Needs } from '../../domain/lessons.js';
import { killsForMemory } from '../../domain/memory-limits.js';
import { sortBufferMb } from '../../domain/settings.js';
import { progressOf, type Situation } from '../../domain/situation.js';
import { recentlyEnded } from '../../tuner/needs.js';
import { chargedMb, containerFor, ownContainerMb } from '../../tuner/reservation.js';
import { isSafe, lockedFields, withOwnValues } from '../../tuner/safety.js';
import { mayBeUsual } from '../../tuner/sizer.js';
import { asUsual } from '../../tuner/usual.js';
import { buffersFor, firstBuffers } from './buffers.js';
import { sharedJvm } from './shared-jvm.js';

export const FIRST_LABEL = 'unmeasured';
const MEASURED_LABEL = 'computed';
/** A JVM with Hive's code and an ordinary task in it, beside any sort buffer. */
const FIRST_RESIDENT_MB = 560;
/** Sizes are multiples of this, so that vertices that are much alike need no resizing between them. */
const SIZE_STEP_MB = 128;
/** A task that held this much of the query's own heap, in a larger one, would not have got by without it. */
const OUTGROWN_SHARE = 0.6;

export interface Known {
  lessons: Partial<Record<string, Lesson>>;
  /** From this run and the last. */
  needs: Needs | undefined;
}

/** The query's own where nothing smaller holds that much. */
export function sizeFor(situation: Situation, stage: Stage, usedMb: number): number {
  const { cluster } = situation;
  const sizeMb = grantedMb(SIZE_STEP_MB * Math.ceil(containerFor(cluster, usedMb) / SIZE_STEP_MB), cluster.limits);
  return sizeMb < ownContainerMb(situation, stage) ? sizeMb : stage.own.containerMb;
}

function expectedMb({ cluster }: Situation, stage: Stage, settings: TaskSettings, needs: Needs): number {
  const residentMb = (needs.residentBesideSortMb ?? 0) + sortBufferMb(stage, settings);
  return chargedMb(cluster, residentMb, settings.heapMb + needs.virtualOutsideHeapMb);
}

/** What a container is sized for: an ordinary task where it can grow for an unusual one, and else the largest. */
export function sizedFor(situation: Situation, stage: Stage, needs: Needs): Needs {
  return situation.cluster.growsContainers && mayBeUsual(situation, stage, needs) ? asUsual(needs) : needs;
}

/**
 * Where containers cannot be resized, one of another size is no use to the next vertex. So all get one size, which only
 * an earlier run can tell, with room for twice the need where a wrong one would kill.
 */
function sizeForAll(situation: Situation, stage: Stage, lessons: Known['lessons']): number {
  const { job, cluster } = situation;
  const usesMb = job.stages.map((other) => {
    const needs = lessons[other.id]?.needs;
    return needs ? expectedMb(situation, other, other.own, needs) : Infinity;
  });
  const usedMb = maximum(usesMb);
  if (usedMb === Infinity) return stage.own.containerMb;
  if (!killsForMemory(cluster)) return sizeFor(situation, stage, usedMb);
  return Math.max(sizeFor(situation, stage, 2 * usedMb), grantedMb(stage.own.containerMb / 2, cluster.limits));
}

/** Tasks that were rescued with more heap need it from their start. */
function rescuedSizes({ own }: Stage, needs: Needs): Partial<TaskSettings> | undefined {
  const { provenHeapMb = 0, provenContainerMb, programHeapMb } = needs;
  const isOutgrown = provenHeapMb > own.heapMb && programHeapMb >= OUTGROWN_SHARE * own.heapMb;
  return isOutgrown ? { heapMb: provenHeapMb, containerMb: provenContainerMb } : undefined;
}

/** What the next task of a vertex gets. */
export function proposalFor(situation: Situation, stage: Stage, { lessons, needs }: Known): Proposal {
  const { job, cluster } = situation;
  const { own } = stage;
  const locked = lockedFields(situation, stage);
  const allowed = (settings: TaskSettings) => withOwnValues(settings, own, locked);
  const wishedJvm = allowed({ ...own, ...sharedJvm(job, lessons) });
  const jvm = isSafe(situation, stage, wishedJvm) ? wishedJvm : { ...own, initialHeapMb: wishedJvm.initialHeapMb };
  if (!needs) {
    // A JVM's address space cannot be guessed.
    const guesses = cluster.growsContainers && !stage.hasUnknownNeed && cluster.virtualRatio === undefined;
    const settings = allowed({ ...jvm, ...firstBuffers(stage) });
    const guessedMb = FIRST_RESIDENT_MB + sortBufferMb(stage, settings);
    const containerMb = guesses ? sizeFor(situation, stage, guessedMb) : own.containerMb;
    return { label: FIRST_LABEL, settings: allowed({ ...settings, containerMb }), guessedMb };
  }
  const rescued = rescuedSizes(stage, needs);
  if (rescued) return { label: MEASURED_LABEL, settings: allowed({ ...own, ...rescued }) };
  const hasDeaths = recentlyEnded(progressOf(situation, stage)).some(({ state }) => state === 'forgiven');
  const buffered = allowed({
    ...jvm,
    ...buffersFor(stage, needs, job.options.goal, !hasDeaths && cluster.growsContainers),
  });
  const settings = isSafe(situation, stage, buffered) ? buffered : jvm;
  const containerMb = cluster.growsContainers
    ? sizeFor(situation, stage, expectedMb(situation, stage, settings, sizedFor(situation, stage, needs)))
    : sizeForAll(situation, stage, lessons);
  return { label: MEASURED_LABEL, settings: allowed({ ...settings, containerMb }) };
}
