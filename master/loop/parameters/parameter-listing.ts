import { type Parameter, parametersOf, type TaskSettings } from '../../../shared/catalogue.js';
import type { ConfigurableParameter } from '../../../shared/generated/mronline/v1/parameters.js';
import { TASK_TYPES, type TaskType } from '../../../shared/hadoop-ids.js';
import { describeRange, formatValue } from '../../../shared/settings.js';
import type { Attempt } from '../../domain/situation.js';
import { vetted } from '../../tuner/safety.js';
import { userValuesFor, withUserValues } from '../../tuner/user-values.js';
import type { TunedJob } from '../tuned-job.js';
import { requireTask, takesLiveChanges, taskState, unstartedCount, type Values } from './parameter-rules.js';

function allowed({ situation }: TunedJob, parameter: Parameter): string {
  const { maximumMb, maximumVcores } = situation.cluster.limits;
  if (parameter.carrier !== 'container') return describeRange(parameter);
  return describeRange({ ...parameter, range: [1, parameter.field === 'vcores' ? maximumVcores : maximumMb] });
}

function describe(tuned: TunedJob, type: TaskType, settings: TaskSettings, users: Values): ConfigurableParameter[] {
  const { own, fixed } = tuned.job.tasks[type];
  const underUser = withUserValues(own, own, users, tuned.situation.cluster.limits);
  const sourceOf = ({ field }: Parameter) => {
    if (field in users || underUser[field] !== own[field]) return 'user';
    return settings[field] === own[field] ? 'job' : 'tuner';
  };
  return parametersOf(type)
    .filter(({ field }) => !fixed.has(field))
    .map((parameter) => ({
      name: parameter.name,
      value: formatValue(parameter, settings[parameter.field]),
      source: sourceOf(parameter),
      live: parameter.liveIn.includes(type),
      allowed: allowed(tuned, parameter),
    }));
}

function beforeLaunch(tuned: TunedJob, type: TaskType, users: Values): ConfigurableParameter[] {
  const { situation, tuner, job } = tuned;
  const { own } = job.tasks[type];
  const best = tuner.stoppedBecause ? undefined : tuner.strategies[type].best(situation);
  const safe = best && vetted(situation, type, { label: '', settings: best });
  return describe(tuned, type, withUserValues(safe?.settings ?? own, own, users, situation.cluster.limits), users);
}

function whileRunning(tuned: TunedJob, { type, taskId, settings }: Attempt): ConfigurableParameter[] {
  const users = Object.entries(userValuesFor(tuned.userValues, type, taskId));
  const inForce = users.filter(([field, value]) => settings[field as keyof TaskSettings] === value);
  return describe(tuned, type, settings, Object.fromEntries(inForce)).filter(({ live }) => live);
}

export function jobParameters(tuned: TunedJob): ConfigurableParameter[] {
  const { situation, userValues } = tuned;
  const listed = TASK_TYPES.flatMap((type) => {
    if (unstartedCount(situation, type) > 0) return beforeLaunch(tuned, type, userValues.byType[type]);
    const attempt = situation.phases[type].running.find((running) => takesLiveChanges(situation, running));
    return attempt ? whileRunning(tuned, attempt) : [];
  });
  // Maps and reducers share the merge factor's name.
  return listed.filter(({ name }, index) => listed.findIndex((other) => other.name === name) === index);
}

export function taskParameters(tuned: TunedJob, taskId: string): ConfigurableParameter[] {
  const task = requireTask(tuned.situation, taskId);
  const state = taskState(tuned.situation, task);
  if (state.kind === 'waiting') {
    return beforeLaunch(tuned, task.type, userValuesFor(tuned.userValues, task.type, task.taskId));
  }
  return state.kind === 'live' && state.attempts[0] ? whileRunning(tuned, state.attempts[0]) : [];
}
