import { maximum, sum } from '../../../../shared/statistics.js';
import { counted } from '../../../../shared/text.js';
import { BYTES_PER_MB, formatDuration, formatPercent, gbSeconds } from '../../../../shared/units.js';
import { durationOf, type FinishedAttempt } from '../finished-job.js';
import { inputBytesOf, numberSetting } from '../run-profile.js';
import { KEY } from '../used-configuration.js';
import type { Draft, RuleContext } from './rule.js';

const FETCH_BYTES_PER_MS = (50 * BYTES_PER_MB) / 1000;
const START_MS = 3000;

export function* idleReducers({ stage, profile: { job, mapsEndMs } }: RuleContext): Iterable<Draft> {
  const slowStart = numberSetting(job, KEY.slowStart, 0.05);
  const early = stage.attempts.filter(({ startMs }) => startMs < mapsEndMs);
  if (early.length === 0 || slowStart >= 0.95) return;
  const overlapMsOf = ({ startMs, finishMs }: FinishedAttempt) => Math.min(finishMs, mapsEndMs) - startMs;
  // Starting and fetching were useful, and would have to be done after the maps instead.
  const usefulMsOf = (attempt: FinishedAttempt) =>
    attempt.state === 'SUCCEEDED'
      ? Math.min(overlapMsOf(attempt), START_MS + inputBytesOf(attempt) / FETCH_BYTES_PER_MS)
      : 0;
  const overlapMs = sum(early.map(overlapMsOf));
  const idleMs = overlapMs - sum(early.map(usefulMsOf));
  if (idleMs < overlapMs / 2) return;
  const preempted = early.filter(({ failure }) => failure?.cause === 'preempted').length;
  yield {
    rule: 'idle-reducers',
    message: `The reducers spent ${formatPercent(idleMs / sum(stage.attempts.map(durationOf)))} of their time waiting for maps.`,
    evidence: [
      `${counted(early.length, 'attempt')} started up to ${formatDuration(maximum(early.map(overlapMsOf)))} before the last map ended.`,
      ...(preempted > 0 ? [`${preempted} of them had to give their containers back.`] : []),
    ],
    advice: 'Start the reducers when the maps are done.',
    settings: { [KEY.slowStart]: '1.0' },
    saving: {
      gbSeconds: gbSeconds(stage.containerMb, idleMs),
      elapsedMs: -maximum(early.map(usefulMsOf)),
      basis: 'if reducers fetch 50 MB a second, and the maps gain nothing from the room',
    },
  };
}
