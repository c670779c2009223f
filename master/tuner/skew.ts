import { taskIdOf } from '../../shared/hadoop-ids.js';
import { formatBytes } from '../../shared/units.js';
import type { Preferences } from '../domain/lessons.js';
import type { Batch } from '../domain/plan.js';
import type { Decision, Proposal, Situation } from '../domain/situation.js';
import { skewedReducerSettings } from './reduce-sizing.js';
import type { Sizer } from './sizer.js';

/** A batch of its own for each reducer with a large partition that has not started, largest first. */
export function skewedBatches(situation: Situation, sizer: Sizer, preferences: Preferences): Batch<Proposal>[] {
  const { inputs } = sizer;
  if (!inputs || preferences.untuned) return [];
  return [...inputs.skewed].flatMap(([partition, inputBytes]) => {
    const taskId = taskIdOf(situation.job.id, 'reduce', partition);
    if (situation.phases.reduce.latest.has(taskId)) return [];
    const settings = skewedReducerSettings(sizer.sizing(preferences), inputBytes, inputs.typicalBytes);
    const reason: Decision = {
      rule: `skew:${partition}`,
      taskType: 'reduce',
      message: `Reducer ${partition} has a far larger partition than its siblings, so it starts first, with ${settings.containerMb} MB.`,
      evidence: { input: formatBytes(inputBytes), siblingInput: formatBytes(inputs.typicalBytes) },
    };
    return [{ choice: { label: 'skewed', settings }, count: 0, taskIds: [taskId], reasons: [reason] }];
  });
}
