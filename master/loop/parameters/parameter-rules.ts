import {
  type Field,
  findParameter,
  nameOf,
  type Parameter,
  parametersOf,
  type TaskSettings,
} from '../../../shared/catalogue.js';
import { violations } from '../../../shared/constraints.js';
import { badInput, MronlineError } from '../../../shared/errors.js';
import { parseTaskId, type TaskIdentity, type TaskType } from '../../../shared/hadoop-ids.js';
import { changesFrom, parseValue } from '../../../shared/settings.js';
import type { Attempt, Decision, Situation } from '../../domain/situation.js';
import { type UserValues, withUserValues } from '../../tuner/user-values.js';

export type Values = Partial<TaskSettings>;
/** A user's change, read but not yet checked against a job. */
export type Change = Map<Parameter, number>;
type Setting = Pick<Situation, 'job' | 'cluster'>;

export function refused(message: string): MronlineError {
  return new MronlineError('failed', message);
}

export function requireParameter(name: string): Parameter {
  const parameter = findParameter(name.trim());
  if (parameter) return parameter;
  throw badInput(`${JSON.stringify(name.slice(0, 80))} is not a parameter that mronline can set`);
}

export function readChange(texts: Readonly<Record<string, string>>): Change {
  const change: Change = new Map();
  for (const [name, text] of Object.entries(texts)) {
    const parameter = requireParameter(name);
    const value = parseValue(parameter, text);
    if ((change.get(parameter) ?? value) !== value) throw badInput(`${parameter.name} is given two different values`);
    change.set(parameter, value);
  }
  return change;
}

export function valuesOf(change: Change, wanted: (parameter: Parameter) => boolean): Values {
  return Object.fromEntries(
    [...change].flatMap(([parameter, value]) => (wanted(parameter) ? [[parameter.field, value]] : [])),
  );
}

/** Faults that `before` already had are not the change's. */
export function checkChange(
  { job, cluster }: Setting,
  type: TaskType,
  before: TaskSettings,
  after: TaskSettings,
): void {
  const changes = changesFrom(type, before, after);
  const fixed = (Object.keys(changes) as Field[]).find((field) => job.tasks[type].fixed.has(field));
  if (fixed) {
    throw badInput(
      `this would change ${nameOf(type, fixed)}, which in this job is final, pinned, excluded or decided by its own JVM options`,
    );
  }
  const broken = violations(type, after, cluster.limits).find(
    ({ severity, fields }) => severity === 'error' && fields.some((field) => field in changes),
  );
  if (broken) throw badInput(broken.message);
}

/** What a task would start with under these values, apart from the tuner's part. Throws if it must not. */
export function checkedLaunch(setting: Setting, type: TaskType, values: Values): TaskSettings {
  const { own } = setting.job.tasks[type];
  const settings = withUserValues(own, own, values, setting.cluster.limits);
  checkChange(setting, type, own, settings);
  return settings;
}

export function requireTask({ job }: Setting, taskId: string): TaskIdentity {
  const task = parseTaskId(taskId);
  if (task?.jobId === job.id && task.index < job.tasks[task.type].count) return task;
  throw new MronlineError('not-found', `${job.id} has no task ${JSON.stringify(taskId.slice(0, 60))}`);
}

export function unstartedCount({ job, phases }: Situation, type: TaskType): number {
  return Math.max(0, job.tasks[type].count - Math.max(phases[type].latest.size, phases[type].completed));
}

/** A task reports its buffer only while live changes are on, and reads new values only until that has all its input. */
export function takesLiveChanges({ job }: Setting, { sortBuffer, shuffle }: Attempt): boolean {
  return (sortBuffer?.inputShare ?? 1) < 1 || (shuffle?.fetchedMaps ?? Infinity) < job.tasks.map.count;
}

export type TaskState =
  { kind: 'waiting' } | { kind: 'live'; attempts: Attempt[] } | { kind: 'closed'; because: string };

export function taskState(situation: Situation, { taskId, type }: TaskIdentity): TaskState {
  const { running, latest } = situation.phases[type];
  const attempts = running.filter((attempt) => attempt.taskId === taskId);
  const open = attempts.filter((attempt) => takesLiveChanges(situation, attempt));
  if (open.length > 0) return { kind: 'live', attempts: open };
  const closed = (because: string) => ({ kind: 'closed' as const, because });
  if (attempts.length > 0) {
    return closed('is running, and has live changes off, has not reported yet, or has already read all its input');
  }
  const last = latest.get(taskId);
  if (!last) return unstartedCount(situation, type) > 0 ? { kind: 'waiting' } : closed('has ended');
  if (last.state !== 'failed' && last.state !== 'forgiven') {
    return situation.phases[type].retryingTaskIds.includes(taskId) ? { kind: 'waiting' } : closed('has ended');
  }
  return closed("has died once, and its retry takes the job's own settings or a rescue");
}

/** A task can start between a change and the heartbeat that carries it. The user is then told. */
export function missedTasks({ job, phases }: Situation, { byTask }: UserValues): Decision[] {
  return [...phases.map.running, ...phases.reduce.running].flatMap(({ id, taskId, type, choice }) => {
    const values = byTask.get(taskId);
    if (!values || !id.endsWith('_0')) return [];
    const started = choice?.settings ?? job.tasks[type].own;
    const missed = parametersOf(type).find(
      ({ field, liveIn }) => !liveIn.includes(type) && (values[field] ?? started[field]) !== started[field],
    );
    if (!missed) return [];
    return {
      rule: `user-values-missed:${id}`,
      taskType: type,
      message: `${id} started without the user's ${missed.name}.`,
    };
  });
}
