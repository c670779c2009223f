import type { Field, TaskSettings } from '../../shared/catalogue.js';
import { violations } from '../../shared/constraints.js';
import { changesFrom, differ } from '../../shared/settings.js';
import { clamp, sum } from '../../shared/statistics.js';
import type { Choice, Proposal } from '../domain/attempt.js';
import type { Stage } from '../domain/job.js';
import { killsForMemory } from '../domain/memory-limits.js';
import { changesProgram, heapTakenMb } from '../domain/settings.js';
import { type JobOnCluster, runningUpTo, type Situation } from '../domain/situation.js';
import { keepsSizeBecause, ownContainerMb } from './reservation.js';

/** The job's own heap need not fit in a container that follows what is really used. */
const WAIVED_FOR_OWN_HEAP = ['heap-exceeds-container', 'heap-near-container'];

/** Fields that the tuner may not vary in this job. */
export function lockedFields(setting: JobOnCluster, stage: Stage): Set<Field> {
  const { fixed, runsOnceBecause, sizesByHeap } = stage;
  const locked = new Set(fixed);
  for (const { field, needsRepeatableTask, movesReportedHeap } of stage.parameters) {
    if (needsRepeatableTask && runsOnceBecause) locked.add(field);
    if (movesReportedHeap && sizesByHeap) locked.add(field);
  }
  if (!setting.cluster.schedulesVcores) locked.add('vcores');
  if (keepsSizeBecause(setting, stage)) locked.add('containerMb');
  return locked;
}

export function withOwnValues(settings: TaskSettings, own: TaskSettings, fields: Iterable<Field>): TaskSettings {
  const kept = { ...settings };
  for (const field of fields) kept[field] = own[field];
  return kept;
}

/** No broken constraint, not even a warning, among the fields that differ from the job's own. */
export function isSafe(setting: JobOnCluster, stage: Stage, settings: TaskSettings): boolean {
  const { own, runsOnceBecause } = stage;
  if (runsOnceBecause && heapTakenMb(stage, settings) > 0) return false;
  const changes = changesFrom(stage, own, settings);
  // A value of the job's own that is outside our range would hide every other violation.
  const inRange = { ...settings };
  for (const { field, range } of stage.parameters)
    if (!(field in changes)) inRange[field] = clamp(settings[field], ...range);
  return !violations(stage, inRange, setting.cluster.limits)
    .filter(({ rule }) => 'heapMb' in changes || !WAIVED_FOR_OWN_HEAP.includes(rule))
    .some(({ fields }) => fields.some((field) => field in changes));
}

/** The largest container that the job could be granted once its own running tasks have ended. */
export function reachableMb(situation: Situation, stage: Stage): number {
  const { headroomMb, cluster } = situation;
  const heldMb = sum(runningUpTo(situation, stage).map(({ settings }) => settings.containerMb));
  return Math.min(cluster.limits.maximumMb, Math.max(ownContainerMb(situation, stage), headroomMb + heldMb));
}

/** The last gate for whatever a strategy proposes. Undefined means the job's own settings. */
export function vetted(situation: Situation, stage: Stage, proposal: Proposal): Choice | undefined {
  const { cluster } = situation;
  const { own, runsOnceBecause } = stage;
  const locked = lockedFields(situation, stage);
  const settings = withOwnValues(proposal.settings, own, locked);
  const resizable = cluster.growsContainers && !locked.has('containerMb');
  const unchanged = !resizable && !differ(stage, own, settings);
  if (unchanged || settings.containerMb > reachableMb(situation, stage) || !isSafe(situation, stage, settings)) {
    return undefined;
  }
  const canKill = changesProgram(stage, settings) || killsForMemory(cluster);
  return { ...proposal, settings, resizable, forgivable: canKill && !runsOnceBecause };
}
