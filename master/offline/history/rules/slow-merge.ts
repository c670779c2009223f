import { mean, sum } from '../../../../shared/statistics.js';
import { formatBytes, formatDuration } from '../../../../shared/units.js';
import { inputBytesOf, totalOf } from '../run-profile.js';
import { type Draft, type RuleContext, savingOf } from './rule.js';
import { taskCountRemedy } from './task-count.js';

const LEAST_MS = 60_000;
const WIDE_MERGE = 100;

export function* slowMerge({ stage, planned, profile }: RuleContext): Iterable<Draft> {
  const { done } = stage;
  const times = done.map(({ sortFinishMs = 0, shuffleFinishMs = sortFinishMs }) =>
    Math.max(0, sortFinishMs - shuffleFinishMs),
  );
  const reduceMs = mean(done.map(({ finishMs, sortFinishMs = finishMs }) => finishMs - sortFinishMs));
  if (!(mean(times) >= Math.max(LEAST_MS, reduceMs / 2))) return;
  const [written, fetched] = [totalOf(done, 'FILE_BYTES_WRITTEN'), sum(done.map(inputBytesOf))];
  yield {
    rule: 'slow-merge',
    message: `A reducer spent ${formatDuration(mean(times))} merging its input, and ${formatDuration(reduceMs)} reducing.`,
    evidence: [`The reducers wrote ${formatBytes(written)} to local disk for ${formatBytes(fetched)} fetched.`],
    ...((planned?.sortFactor ?? 0) < WIDE_MERGE
      ? { advice: 'Merge more files in one pass.', changes: { sortFactor: WIDE_MERGE } }
      : taskCountRemedy(profile.job, stage, done.length * 2)),
    saving: savingOf(stage, sum(times) / 2, 'if merging takes half as long'),
  };
}
