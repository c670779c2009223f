import { maximum } from '../../../../shared/statistics.js';
import { formatDuration } from '../../../../shared/units.js';
import { durationOf } from '../finished-job.js';
import { type Draft, FAILURE_AVOIDED, type RuleContext } from './rule.js';
import { taskCountRemedy } from './task-count.js';

const NEAR_SHARE = 0.85;

/** Hadoop has no such limit, but some sites end tasks that outstay a queue's. */
export function* nearTimeLimit({ stage, profile, taskLimitMs }: RuleContext): Iterable<Draft> {
  if (taskLimitMs === undefined) return;
  const times = stage.done.map(durationOf).filter((durationMs) => durationMs >= taskLimitMs * NEAR_SHARE);
  if (times.length === 0) return;
  const factor = Math.ceil(maximum(times) / (taskLimitMs * 0.6));
  yield {
    rule: 'near-time-limit',
    severity: 'warning',
    message: `${times.length} of ${stage.done.length} ${stage.plural} came near the limit of ${formatDuration(taskLimitMs)}, or passed it.`,
    evidence: [`The longest ran for ${formatDuration(maximum(times))}.`],
    ...taskCountRemedy(profile.job, stage, stage.done.length * factor),
    saving: FAILURE_AVOIDED,
  };
}
