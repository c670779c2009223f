import type { TaskSettings } from '../../shared/catalogue.js';
import { isContainerKill, isHeapFailure } from '../../shared/failure.js';
import type { TaskType } from '../../shared/hadoop-ids.js';
import type { Needs, Preferences } from '../domain/lessons.js';
import type { Situation } from '../domain/situation.js';
import { mapSettings } from './map-sizing.js';
import { needsOf, recentlyEnded } from './needs.js';
import { guessReducerNeeds, type ReducerInputs, reducerInputs, reduceSettings } from './reduce-sizing.js';
import { isSafe } from './safety.js';
import { fits, type Sizing } from './sizing.js';

/** Each death for want of memory under our settings is evidence of a need that we did not see. */
const NEED_AFTER_DEATH = 1.5;
/** Until this many of today's tasks have ended, or all of them, the larger of today's and the last run's need is used. */
const TASKS_TO_REPLACE_PRIOR = 8;

/** What is known of one task type now, and the settings that follow from it. */
export interface Sizer {
  needs: Needs;
  /** Reducers only. */
  inputs?: ReducerInputs;
  sizing(preferences: Preferences): Sizing;
  /** Undefined where nothing safe can be computed. */
  settings(preferences: Preferences): TaskSettings | undefined;
}

function merged(today: Needs | undefined, prior: Needs | undefined, count: number): Needs | undefined {
  if (today && prior && today.estimated !== prior.estimated) return today.estimated ? prior : today;
  if (!today || !prior || today.tasks >= Math.min(count, TASKS_TO_REPLACE_PRIOR)) return today ?? prior;
  return {
    ...today,
    programHeapMb: Math.max(today.programHeapMb, prior.programHeapMb),
    outsideHeapMb: Math.max(today.outsideHeapMb, prior.outsideHeapMb),
    serialOutsideHeapMb: Math.max(...[today, prior].map((needs) => needs.serialOutsideHeapMb ?? needs.outsideHeapMb)),
    unboundedResidentMb: Math.max(today.unboundedResidentMb ?? 0, prior.unboundedResidentMb ?? 0),
    peakRssMb: Math.max(today.peakRssMb ?? 0, prior.peakRssMb ?? 0),
    provenContainerMb: Math.max(today.provenContainerMb, prior.provenContainerMb),
    provenHeapMb: Math.max(today.provenHeapMb ?? 0, prior.provenHeapMb ?? 0),
  };
}

/** Today's measurements together with an earlier run's. */
export function measuredNeeds(situation: Situation, type: TaskType, prior?: Needs): Needs | undefined {
  const { tasks } = situation.job;
  return merged(needsOf(recentlyEnded(situation.phases[type]), tasks.reduce.count > 0), prior, tasks[type].count);
}

function knownNeeds(situation: Situation, type: TaskType, prior?: Needs): Needs | undefined {
  const measured = measuredNeeds(situation, type, prior);
  if (measured || type === 'map') return measured;
  const mapNeeds = measuredNeeds(situation, 'map');
  return mapNeeds && guessReducerNeeds(mapNeeds);
}

function afterDeaths(needs: Needs, situation: Situation, type: TaskType): Needs {
  const deaths = recentlyEnded(situation.phases[type]).filter((attempt) => attempt.state === 'forgiven');
  const inHeap = deaths.filter(({ cause }) => isHeapFailure(cause)).length;
  const outside = deaths.filter(({ cause }) => isContainerKill(cause)).length;
  return {
    ...needs,
    programHeapMb: Math.ceil(needs.programHeapMb * NEED_AFTER_DEATH ** inHeap),
    outsideHeapMb: Math.ceil(needs.outsideHeapMb * NEED_AFTER_DEATH ** outside),
    serialOutsideHeapMb: outside > 0 ? undefined : needs.serialOutsideHeapMb,
  };
}

/** Undefined until a task has been measured, in this run or an earlier one. */
export function createSizer(situation: Situation, type: TaskType, prior?: Needs): Sizer | undefined {
  const known = knownNeeds(situation, type, prior);
  const inputs = type === 'reduce' ? reducerInputs(situation) : undefined;
  if (!known || (type === 'reduce' && !inputs)) return undefined;
  const needs = afterDeaths(known, situation, type);
  const sizing = (preferences: Preferences): Sizing => ({ situation, type, needs, preferences });
  return {
    needs,
    inputs,
    sizing,
    settings(preferences) {
      if (preferences.untuned) return undefined;
      const given = sizing(preferences);
      const settings = inputs ? reduceSettings(given, inputs.typicalBytes) : mapSettings(given);
      return fits(given, settings) && isSafe(situation, type, settings) ? settings : undefined;
    },
  };
}
