import type { Field } from '../../../shared/catalogue.js';
import { grantedMb } from '../../../shared/constraints.js';
import { badInput } from '../../../shared/errors.js';
import { parseTaskId, TASK_TYPES, type TaskType } from '../../../shared/hadoop-ids.js';
import type { Attempt, Situation } from '../../domain/situation.js';
import type { ScopedValues } from '../../store/user-value-store.js';
import { reachableMb } from '../../tuner/safety.js';
import type { UserValues } from '../../tuner/user-values.js';
import {
  type Change,
  checkChange,
  checkedLaunch,
  refused,
  requireTask,
  takesLiveChanges,
  taskState,
  unstartedCount,
  type Values,
  valuesOf,
} from './parameter-rules.js';

/** A change that has passed every check and has not been applied. */
export interface CheckedChange {
  scopes: ScopedValues;
  /** How many tasks it reaches. */
  tasks: number;
}

export interface JobState {
  situation: Situation;
  userValues: UserValues;
}

/** Each such task is asked for by name, at every heartbeat until it starts. */
const MOST_NAMED_TASKS = 10_000;

/** Container sizes as YARN will grant them, so that the heap is derived from what the task really gets. */
export function asGranted({ cluster: { limits } }: Pick<Situation, 'cluster'>, change: Change): Change {
  return new Map(
    [...change].map(([parameter, value]) => [
      parameter,
      parameter.field === 'containerMb' && value <= limits.maximumMb ? grantedMb(value, limits) : value,
    ]),
  );
}

function checkStart(situation: Situation, type: TaskType, values: Values, fresh: Values): void {
  const { containerMb } = checkedLaunch(situation, type, values);
  const mostMb = reachableMb(situation, type);
  if (containerMb > mostMb && ('containerMb' in fresh || 'heapMb' in fresh)) {
    throw refused(`a container of ${containerMb} MB could not be granted: the scheduler has ${mostMb} MB for this job`);
  }
}

function addLive(situation: Situation, scopes: ScopedValues, attempts: readonly Attempt[], values: Values): void {
  for (const { id, type, settings } of attempts) {
    checkChange(situation, type, settings, { ...settings, ...values });
    scopes.set(id, values);
  }
}

export function changeOneTask({ situation, userValues }: JobState, taskId: string, change: Change): CheckedChange {
  const task = requireTask(situation, taskId);
  const { type } = task;
  const foreign = [...change.keys()].find(({ taskTypes }) => !taskTypes.includes(type));
  if (foreign) throw badInput(`${foreign.name} is not a parameter of a ${type} task`);
  const state = taskState(situation, task);
  if (state.kind === 'closed') throw refused(`too late: ${taskId} ${state.because}`);
  if (userValues.byTask.size >= MOST_NAMED_TASKS && !userValues.byTask.has(task.taskId)) {
    throw refused(`at most ${MOST_NAMED_TASKS} tasks of a job can have values of their own`);
  }

  const fresh = valuesOf(change, () => true);
  const values = { ...userValues.byTask.get(task.taskId), ...fresh };
  const scopes: ScopedValues = new Map([[task.taskId, values]]);
  if (state.kind === 'live') {
    const late = [...change.keys()].find(({ liveIn }) => !liveIn.includes(type));
    if (late) throw refused(`too late: ${taskId} is running, and ${late.name} is fixed when a task starts`);
    addLive(situation, scopes, state.attempts, fresh);
    // Another attempt of the task would start with these values.
    checkedLaunch(situation, type, { ...userValues.byType[type], ...values });
  } else {
    checkStart(situation, type, { ...userValues.byType[type], ...values }, fresh);
  }
  return { scopes, tasks: 1 };
}

function without(values: Values, removed: Values): Values {
  return Object.fromEntries(Object.entries(values).filter(([field]) => !(field in removed)));
}

function changeType(job: JobState, type: TaskType, change: Change, allTasks: boolean) {
  const { situation, userValues } = job;
  const { running, latest } = situation.phases[type];
  const open = allTasks ? running.filter((attempt) => takesLiveChanges(situation, attempt)) : [];
  const live = open.length > 0 ? valuesOf(change, ({ liveIn }) => liveIn.includes(type)) : {};
  const unstarted = unstartedCount(situation, type);
  const fresh = unstarted > 0 ? valuesOf(change, ({ taskTypes }) => taskTypes.includes(type)) : live;
  const fields = Object.keys(fresh) as Field[];
  const scopes: ScopedValues = new Map();
  if (fields.length === 0) return { scopes, fields, tasks: 0 };

  const values = { ...userValues.byType[type], ...fresh };
  if (unstarted > 0) checkStart(situation, type, values, fresh);
  else checkedLaunch(situation, type, values);
  scopes.set(type, values);
  let tasks = unstarted;
  for (const [taskId, before] of userValues.byTask) {
    if (parseTaskId(taskId)?.type !== type) continue;
    const own = allTasks ? without(before, fresh) : before;
    if (allTasks) scopes.set(taskId, own);
    if (latest.has(taskId)) continue;
    checkStart(situation, type, { ...values, ...own }, fresh);
    if (fields.every((field) => field in own)) tasks--;
  }
  if (Object.keys(live).length > 0) {
    addLive(situation, scopes, open, live);
    tasks += new Set(open.map(({ taskId }) => taskId)).size;
  }
  return { scopes, fields, tasks };
}

/** With `allTasks` it also reaches running tasks, and replaces what was set for single ones. */
export function changeJob(job: JobState, change: Change, allTasks: boolean): CheckedChange {
  const map = changeType(job, 'map', change, allTasks);
  const reduce = changeType(job, 'reduce', change, allTasks);
  const byType = { map, reduce };
  for (const { name, field, taskTypes } of change.keys()) {
    if (taskTypes.some((type) => byType[type].fields.includes(field))) continue;
    if (TASK_TYPES.every((type) => !taskTypes.includes(type) || job.situation.job.tasks[type].count === 0)) {
      throw badInput(`${name} is for ${taskTypes.join(' and ')} tasks, and this job has none`);
    }
    const rest = allTasks ? ', and none can take it while it runs' : '';
    throw refused(`too late for ${name}: every ${taskTypes.join(' and ')} task has started${rest}`);
  }
  return { scopes: new Map([...map.scopes, ...reduce.scopes]), tasks: map.tasks + reduce.tasks };
}
