import { type Field, nameOf, type Parameter, type TaskSettings } from '../../../shared/catalogue.js';
import { grantedMb, violations } from '../../../shared/constraints.js';
import { badInput, MronlineError } from '../../../shared/errors.js';
import { findParameter, isCurrent } from '../../../shared/parameters.js';
import { changesFrom, parseValue } from '../../../shared/settings.js';
import type { Attempt } from '../../domain/attempt.js';
import type { EngineNames, Task } from '../../domain/engine.js';
import { type JobProfile, type Stage, stagesFeeding, taskCountOf } from '../../domain/job.js';
import {
  type Decision,
  type JobOnCluster,
  progressOf,
  type Situation,
  type StageProgress,
} from '../../domain/situation.js';
import { type UserValues, type Values, withUserValues } from '../../tuner/user-values.js';

/** A user's change, read but not yet checked against a job. */
export type Change = Map<Parameter, number>;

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
  for (const [name, text] of Object.entries(texts).filter(([name]) => isCurrent(name))) {
    const parameter = requireParameter(name);
    const value = parseValue(parameter, text);
    if ((change.get(parameter) ?? value) !== value) throw badInput(`${parameter.name} is given two different values`);
    change.set(parameter, value);
  }
  return change;
}

/** Container sizes as YARN will grant them, so that the heap is derived from what the task really gets. */
export function asGranted({ cluster: { limits } }: Pick<Situation, 'cluster'>, change: Change): Change {
  return new Map(
    [...change].map(([parameter, value]) => [
      parameter,
      parameter.field === 'containerMb' && value <= limits.maximumMb ? grantedMb(value, limits) : value,
    ]),
  );
}

/** By name: the parameters of two engines can share a field and a type of task. */
export const takes = ({ parameters }: Stage, { name }: Parameter) => parameters.some((one) => one.name === name);

export const takesWhileRunning = (stage: Stage, parameter: Parameter) =>
  takes(stage, parameter) && parameter.liveIn.includes(stage.type);

export const mayHaveTasks = ({ count, awaitsCount = false }: Stage) => awaitsCount || count > 0;

export function requireTaken({ id, stages }: JobProfile, change: Change): void {
  const foreign = [...change.keys()].find((parameter) => !stages.some((stage) => takes(stage, parameter)));
  if (foreign)
    throw badInput(`no task of ${id} takes ${foreign.name}; \`mronline params list ${id}\` shows what they take`);
}

export function valuesOf(change: Change, wanted: (parameter: Parameter) => boolean): Values {
  return Object.fromEntries(
    [...change].flatMap(([parameter, value]) => (wanted(parameter) ? [[parameter.field, value]] : [])),
  );
}

/** Faults that `before` already had are not the change's. */
export function checkChange({ cluster }: JobOnCluster, stage: Stage, before: TaskSettings, after: TaskSettings): void {
  const changes = changesFrom(stage, before, after);
  const fixed = (Object.keys(changes) as Field[]).find((field) => stage.fixed.has(field));
  if (fixed) {
    throw badInput(
      `this would change ${nameOf(stage, fixed)}, which in this job is final, pinned, excluded or decided by its own JVM options`,
    );
  }
  const broken = violations(stage, after, cluster.limits).find(
    ({ severity, fields }) => severity === 'error' && fields.some((field) => field in changes),
  );
  if (broken) throw badInput(broken.message);
}

/** What a task would start with under these values, apart from the tuner's part. Throws if it must not. */
export function checkedLaunch(setting: JobOnCluster, stage: Stage, values: Values): TaskSettings {
  const { own } = stage;
  const settings = withUserValues(stage, own, values, setting.cluster.limits);
  checkChange(setting, stage, own, settings);
  return settings;
}

export function requireTask({ job, engine }: { job: JobProfile; engine: EngineNames }, taskId: string): Task {
  const task = engine.taskOf(job, taskId);
  if (task) return task;
  throw new MronlineError('not-found', `${job.id} has no task ${JSON.stringify(taskId.slice(0, 60))}`);
}

export function unstartedCount(situation: Situation, stage: Stage): number {
  const { latest, completed } = progressOf(situation, stage);
  return Math.max(0, stage.count - Math.max(latest.size, completed));
}

export const awaitsTasks = (situation: Situation, stage: Stage) =>
  stage.awaitsCount === true || unstartedCount(situation, stage) > 0;

const changesWhileRunning = (stage: Stage) => stage.parameters.some(({ liveIn }) => liveIn.includes(stage.type));

/** A task reports its buffer only while live changes are on, and reads new values only until that has all its input. */
export function takesLiveChanges({ job }: JobOnCluster, { stage, sortBuffer, shuffle }: Attempt): boolean {
  if (!changesWhileRunning(stage)) return false;
  return (
    (sortBuffer?.inputShare ?? 1) < 1 || (shuffle?.fetchedOutputs ?? Infinity) < taskCountOf(stagesFeeding(job, stage))
  );
}

export type TaskState =
  { kind: 'waiting' } | { kind: 'live'; attempts: Attempt[] } | { kind: 'closed'; because: string };

export function taskState(situation: Situation, { taskId, stage }: Task): TaskState {
  const { running, latest } = progressOf(situation, stage);
  const attempts = running.filter((attempt) => attempt.taskId === taskId);
  const open = attempts.filter((attempt) => takesLiveChanges(situation, attempt));
  if (open.length > 0) return { kind: 'live', attempts: open };
  const closed = (because: string) => ({ kind: 'closed' as const, because });
  if (attempts.length > 0) {
    if (!changesWhileRunning(stage)) return closed(`is running, and nothing can change inside a running ${stage.noun}`);
    return closed('is running, and has live changes off, has not reported yet, or has already read all its input');
  }
  const last = latest.get(taskId);
  if (!last) return awaitsTasks(situation, stage) ? { kind: 'waiting' } : closed('has ended');
  if (last.state !== 'failed' && last.state !== 'forgiven') {
    return progressOf(situation, stage).retryingTaskIds.includes(taskId) ? { kind: 'waiting' } : closed('has ended');
  }
  return closed("has died once, and its retry takes the job's own settings or a rescue");
}

/** A task can start between a change and the heartbeat that carries it. The user is then told. */
export function missedTasks({ running }: StageProgress, { byTask }: UserValues): Decision[] {
  return running.flatMap(({ id, taskId, stage, isFirst, choice }) => {
    const values = byTask.get(taskId);
    if (!values || !isFirst) return [];
    const started = choice?.settings ?? stage.own;
    const missed = stage.parameters.find(
      ({ field, liveIn }) => !liveIn.includes(stage.type) && (values[field] ?? started[field]) !== started[field],
    );
    if (!missed) return [];
    return {
      rule: `user-values-missed:${id}`,
      stage,
      message: `${id} started without the user's ${missed.name}.`,
    };
  });
}
