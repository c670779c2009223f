import { median, sum } from '../../../../shared/statistics.js';
import { counted } from '../../../../shared/text.js';
import { formatDuration, gbSeconds } from '../../../../shared/units.js';
import { byNode, type FinishedAttempt } from '../finished-job.js';
import { inputBytesOf, type RunProfile, type RunStage, workMsOf } from '../run-profile.js';
import { type Draft, type RuleContext, tailMsOf } from './rule.js';
import { speculationRemedy } from './task-count.js';

const SLOW_FACTOR = 1.5;
const FEWEST_ATTEMPTS = 3;

/** The successful attempts whose input is near the median, so that their times compare. */
export function comparableAttemptsOf({ done }: RunStage): FinishedAttempt[] {
  const typicalBytes = median(done.map(inputBytesOf));
  return done.filter((attempt) => Math.abs(inputBytesOf(attempt) - typicalBytes) <= typicalBytes * 0.25);
}

interface NodeTimes {
  node: string;
  attempts: number;
  medianMs: number;
}

export function findSlowNodes(stage: RunStage, profile: RunProfile): { slow: NodeTimes[]; usualMs: number } {
  const nodes = [...byNode(comparableAttemptsOf(stage))].map(([node, attempts]) => ({
    node,
    attempts: attempts.length,
    medianMs: median(attempts.map((attempt) => workMsOf(attempt, profile))),
  }));
  // The lower of the two middle ones, so that one slow node of two stands out.
  const usualMs = nodes.map(({ medianMs }) => medianMs).sort((a, b) => a - b)[(nodes.length - 1) >> 1] ?? 0;
  const slow = nodes.filter(
    ({ attempts, medianMs }) => attempts >= FEWEST_ATTEMPTS && medianMs > usualMs * SLOW_FACTOR,
  );
  return { slow: usualMs > 0 ? slow.sort((one, other) => other.medianMs - one.medianMs) : [], usualMs };
}

export function* slowNodes({ stage, profile }: RuleContext): Iterable<Draft> {
  const { slow, usualMs } = findSlowNodes(stage, profile);
  const [slowest] = slow;
  if (!slowest) return;
  const lostShares = new Map(slow.map(({ node, medianMs }) => [node, 1 - usualMs / medianMs]));
  const lostMsOf = (attempt: FinishedAttempt) => workMsOf(attempt, profile) * (lostShares.get(attempt.node) ?? 0);
  const lostMs = sum(stage.done.map(lostMsOf));
  const describe = ({ node, attempts, medianMs }: NodeTimes) =>
    `${node}: a median of ${formatDuration(medianMs)} over ${attempts} ${stage.plural}.`;
  const others = slow.length > 1 ? `, and ${counted(slow.length - 1, 'other node')} lagged too` : '';
  yield {
    rule: 'slow-node',
    message: `The ${stage.plural} on ${slowest.node} took ${(slowest.medianMs / usualMs).toFixed(1)} times as long as elsewhere${others}.`,
    evidence: [
      ...slow.slice(0, 5).map(describe),
      `A usual node took ${formatDuration(usualMs)} for the same amount of input.`,
    ],
    ...speculationRemedy(profile.job, stage, 'Have its disks and load checked.'),
    saving: {
      gbSeconds: gbSeconds(stage.containerMb, lostMs),
      elapsedMs: Math.max(tailMsOf(stage, lostMsOf), lostMs / stage.parallelism),
      basis: 'if it kept pace with the others',
    },
  };
}
