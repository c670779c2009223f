import { type Field, parametersOf, type TaskSettings } from '../../shared/catalogue.js';
import { violations } from '../../shared/constraints.js';
import type { TaskType } from '../../shared/hadoop-ids.js';
import { changesFrom } from '../../shared/settings.js';
import { clamp, sum } from '../../shared/statistics.js';
import { killsForMemory } from '../domain/memory-limits.js';
import { changesProgram, heapTakenMb } from '../domain/settings.js';
import type { Choice, Proposal, Situation } from '../domain/situation.js';
import { keepsSizeBecause, ownContainerMb } from './reservation.js';

type Setting = Pick<Situation, 'job' | 'cluster'>;

/** A JVM may refuse these flags beside options that we cannot see, and more fetchers need more memory. */
const LOCKED_IF_RUN_ONCE: readonly Field[] = [
  'heapMb',
  'youngMb',
  'collector',
  'hugePages',
  'compiler',
  'parallelCopies',
  'retainedInputPercent',
];
/** Both change the largest heap that the JVM reports, by a survivor space. */
const LOCKED_IF_SIZED_BY_HEAP: readonly Field[] = ['youngMb', 'collector'];
/** The job's own heap need not fit in a container that follows what is really used. */
const WAIVED_FOR_OWN_HEAP = ['heap-exceeds-container', 'heap-near-container'];

/** Fields that the tuner may not vary in this job. */
export function lockedFields(setting: Setting, type: TaskType): Set<Field> {
  const { fixed, runsOnceBecause, sizesByHeap } = setting.job.tasks[type];
  const locked = new Set([
    ...fixed,
    ...(runsOnceBecause ? LOCKED_IF_RUN_ONCE : []),
    ...(sizesByHeap ? LOCKED_IF_SIZED_BY_HEAP : []),
  ]);
  if (!setting.cluster.schedulesVcores) locked.add('vcores');
  // With them a JVM takes memory faster than it can be stopped at its container's limit.
  if (killsForMemory(setting.cluster)) locked.add('hugePages');
  if (keepsSizeBecause(setting, type)) locked.add('containerMb');
  return locked;
}

/** What sizes are computed around, so that they need not be cut back to the job's own values afterwards. */
export function sizingProfile(setting: Setting, type: TaskType): { own: TaskSettings; fixed: Set<Field> } {
  return { own: setting.job.tasks[type].own, fixed: lockedFields(setting, type) };
}

export function withOwnValues(settings: TaskSettings, own: TaskSettings, fields: Iterable<Field>): TaskSettings {
  return { ...settings, ...Object.fromEntries([...fields].map((field) => [field, own[field]])) };
}

/** No broken constraint, not even a warning, among the fields that differ from the job's own. */
export function isSafe(setting: Setting, type: TaskType, settings: TaskSettings): boolean {
  const { own, runsOnceBecause } = setting.job.tasks[type];
  if (runsOnceBecause && heapTakenMb(type, own, settings) > 0) return false;
  const changes = changesFrom(type, own, settings);
  // A value of the job's own that is outside our range would hide every other violation.
  const kept = parametersOf(type).filter(({ field }) => !(field in changes));
  const inRange = Object.fromEntries(kept.map(({ field, range }) => [field, clamp(settings[field], ...range)]));
  return !violations(type, { ...settings, ...inRange }, setting.cluster.limits)
    .filter(({ rule }) => 'heapMb' in changes || !WAIVED_FOR_OWN_HEAP.includes(rule))
    .some(({ fields }) => fields.some((field) => field in changes));
}

/** The largest container that the job could be granted once its own running tasks have ended. */
export function reachableMb(situation: Situation, type: TaskType): number {
  const { phases, headroomMb, cluster } = situation;
  // Reducers keep their memory until every map has run, so a map cannot count on it.
  const leaving = type === 'map' ? phases.map.running : [...phases.map.running, ...phases.reduce.running];
  const heldMb = sum(leaving.map(({ settings }) => settings.containerMb));
  return Math.min(cluster.limits.maximumMb, Math.max(ownContainerMb(situation, type), headroomMb + heldMb));
}

/** The last gate for whatever a strategy proposes. Undefined means the job's own settings. */
export function vetted(situation: Situation, type: TaskType, proposal: Proposal): Choice | undefined {
  const { cluster, job } = situation;
  const { own, runsOnceBecause } = job.tasks[type];
  const locked = lockedFields(situation, type);
  const settings = withOwnValues(proposal.settings, own, locked);
  const resizable = cluster.growsContainers && !locked.has('containerMb');
  const unchanged = !resizable && Object.keys(changesFrom(type, own, settings)).length === 0;
  if (unchanged || settings.containerMb > reachableMb(situation, type) || !isSafe(situation, type, settings)) {
    return undefined;
  }
  const canKill = changesProgram(type, own, settings) || killsForMemory(cluster);
  return { label: proposal.label, settings, resizable, forgivable: canKill && !runsOnceBecause };
}
