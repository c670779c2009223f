import { violations } from '../../../../shared/constraints.js';
import { KINDS } from '../../../../shared/parameters.js';
import { peakMbOf } from '../run-profile.js';
import { type Draft, FAILURE_AVOIDED, heapFor, type RuleContext } from './rule.js';

/** The one broken constraint that a job can survive: the others fail every attempt, and `failures` tells of those. */
export function* heapExceedsContainer({ profile, stage, planned }: RuleContext): Iterable<Draft> {
  if (!planned || stage.attempts.length === 0) return;
  const containerMb = Math.max(planned.containerMb, stage.containerMb);
  const broken = violations(KINDS[stage.type], { ...planned, containerMb }, profile.limits).find(
    ({ rule }) => rule === 'heap-exceeds-container',
  );
  if (!broken) return;
  yield {
    rule: broken.rule,
    severity: 'warning',
    message: `For the ${stage.plural}, ${broken.message}.`,
    evidence: [
      `They used up to ${peakMbOf(stage, 'PHYSICAL')} MB. One that fills its heap goes over the container's limit.`,
    ],
    advice: 'Keep the heap to four fifths of the container.',
    changes: { containerMb, heapMb: heapFor(containerMb) },
    saving: FAILURE_AVOIDED,
  };
}
