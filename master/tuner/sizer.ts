import { isContainerKill, isHeapFailure } from '../../shared/failure.js';
import type { Proposal } from '../domain/attempt.js';
import { isSource, type Stage, stagesFeeding } from '../domain/job.js';
import type { Needs, Preferences, UsualNeeds } from '../domain/lessons.js';
import { killsForMemory } from '../domain/memory-limits.js';
import type { Batch } from '../domain/plan.js';
import { progressOf, type Situation } from '../domain/situation.js';
import { needsOf, recentlyEnded } from './needs.js';
import { ownContainerMb } from './reservation.js';
import { isSafe, lockedFields } from './safety.js';
import { fits, type Sizing } from './sizing.js';
import type { Sizer } from './stage-rules.js';
import type { StrategyOptions, Use } from './strategy.js';
import { atMost, mayOutgrow, withProgramTimes } from './usual.js';

/** Each death for want of memory under our settings is evidence of a need that we did not see. */
const NEED_AFTER_DEATH = 1.5;
/** Until this many of today's tasks have ended, or all of them, the larger of today's and the last run's need is used. */
const TASKS_TO_REPLACE_PRIOR = 8;

function larger(one: UsualNeeds, other: UsualNeeds): UsualNeeds {
  return {
    programHeapMb: Math.max(one.programHeapMb, other.programHeapMb),
    outsideHeapMb: Math.max(one.outsideHeapMb, other.outsideHeapMb),
    serialOutsideHeapMb: Math.max(...[one, other].map((needs) => needs.serialOutsideHeapMb ?? needs.outsideHeapMb)),
    unboundedResidentMb: Math.max(one.unboundedResidentMb ?? 0, other.unboundedResidentMb ?? 0),
    peakRssMb: Math.max(one.peakRssMb ?? 0, other.peakRssMb ?? 0),
    residentBesideSortMb: Math.max(one.residentBesideSortMb ?? 0, other.residentBesideSortMb ?? 0),
  };
}

function merged(today: Needs | undefined, prior: Needs | undefined, count: number): Needs | undefined {
  if (today && prior && today.estimated !== prior.estimated) return today.estimated ? prior : today;
  if (!today || !prior || today.tasks >= Math.min(count, TASKS_TO_REPLACE_PRIOR)) return today ?? prior;
  return {
    ...today,
    ...larger(today, prior),
    usual: today.usual && larger(today.usual, prior.usual ?? prior),
    provenContainerMb: Math.max(today.provenContainerMb, prior.provenContainerMb),
    provenHeapMb: Math.max(today.provenHeapMb ?? 0, prior.provenHeapMb ?? 0),
  };
}

/** Today's measurements together with an earlier run's. */
export function measuredNeeds(
  situation: Situation,
  stage: Stage,
  prior?: Needs,
  inputBytes?: number,
): Needs | undefined {
  return merged(needsOf(recentlyEnded(progressOf(situation, stage)), inputBytes), prior, stage.count);
}

/** Before any task has run, its code is taken to need the heap of one that feeds it, or twice that where no container can grow. */
function guessedNeeds(situation: Situation, stage: Stage): Needs | undefined {
  const [feeding] = stagesFeeding(situation.job, stage).flatMap((earlier) => measuredNeeds(situation, earlier) ?? []);
  if (!feeding) return undefined;
  const unproven = { tasks: 0, peakRssMb: 0, provenContainerMb: 0, provenHeapMb: 0, inputBytes: 0, cpuMs: undefined };
  return withProgramTimes({ ...feeding, ...unproven }, situation.cluster.growsContainers ? 1 : 2);
}

function afterDeaths(needs: Needs, situation: Situation, stage: Stage): Needs {
  const deaths = recentlyEnded(progressOf(situation, stage)).filter((attempt) => attempt.state === 'forgiven');
  const inHeap = deaths.filter(({ cause }) => isHeapFailure(cause)).length;
  const outside = deaths.filter(({ cause }) => isContainerKill(cause)).length;
  return {
    ...(deaths.length > 0 ? atMost(needs) : needs),
    programHeapMb: Math.ceil(needs.programHeapMb * NEED_AFTER_DEATH ** inHeap),
    outsideHeapMb: Math.ceil(needs.outsideHeapMb * NEED_AFTER_DEATH ** outside),
    serialOutsideHeapMb: outside > 0 ? undefined : needs.serialOutsideHeapMb,
  };
}

/** Tasks that have needed more than the job's own sizes live only by a rescue. */
export function mayBeUsual(situation: Situation, stage: Stage, { peakRssMb = 0, provenHeapMb = 0 }: Needs): boolean {
  const { cluster } = situation;
  const isRescued =
    provenHeapMb > stage.own.heapMb || (killsForMemory(cluster) && peakRssMb > ownContainerMb(situation, stage));
  return mayOutgrow(cluster) && !isRescued;
}

/** Undefined until a task has been measured, in this run or an earlier one. */
export function createSizer(
  situation: Situation,
  { stage, rules, prior }: Pick<StrategyOptions, 'stage' | 'rules' | 'prior'>,
  use: Use = 'tuned',
): Sizer | undefined {
  const inputBytes =
    use === 'standalone' && isSource(stage) ? situation.job.largestSplitBytes : rules.inputBytes(situation);
  const measured = measuredNeeds(situation, stage, prior?.needs, inputBytes) ?? guessedNeeds(situation, stage);
  if (!measured || inputBytes === undefined) return undefined;
  const known = use === 'tuned' && mayBeUsual(situation, stage, measured) ? measured : atMost(measured);
  const basis = {
    situation,
    stage,
    inputBytes,
    locked: lockedFields(situation, stage),
    needs: afterDeaths(known, situation, stage),
  };
  const sizing = (preferences: Preferences): Sizing => ({ ...basis, preferences });
  return {
    ...basis,
    rules,
    sizing,
    settings(preferences) {
      if (preferences.untuned) return undefined;
      const given = sizing(preferences);
      const settings = rules.settings(given);
      return fits(given, settings) && isSafe(situation, stage, settings) ? settings : undefined;
    },
  };
}

/** At most `room` of them. */
export function skewedBatches(sizer: Sizer | undefined, preferences: Preferences, room: number): Batch<Proposal>[] {
  if (!sizer || preferences.untuned) return [];
  return sizer.rules.skewedBatches?.({ ...sizer.sizing(preferences), needs: atMost(sizer.needs) }).slice(0, room) ?? [];
}
