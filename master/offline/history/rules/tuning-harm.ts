import { describeHarm } from '../../../../shared/harm.js';
import type { FinishedJob } from '../finished-job.js';
import type { Draft, RuleContext } from './rule.js';

/** What to tell first of a job that failed after an attempt had died under our settings. */
export function harmOf({ state, attempts }: FinishedJob): string | undefined {
  if (state !== 'FAILED' && state !== 'ERROR') return undefined;
  const deaths = attempts.flatMap(({ id, state, failure }) =>
    failure && (state === 'FAILED' || failure.diedUnderOurSettings) ? [{ id, ...failure }] : [],
  );
  return describeHarm(deaths);
}

export function* tuningHarm({ profile }: RuleContext): Iterable<Draft> {
  const message = harmOf(profile.job);
  if (!message) return;
  const ours = profile.job.attempts.filter(({ failure }) => failure?.diedUnderOurSettings);
  yield {
    rule: 'tuning-harm',
    severity: 'error',
    leads: true,
    message,
    evidence: ours.slice(0, 3).map(({ id, failure }) => `${id}: ${failure?.summary || 'no diagnostics'}`),
    advice:
      'Remove any files that the dead attempts wrote outside the output directory, and run the job again with mronline.mode=off.',
    saving: { gbSeconds: 0, elapsedMs: 0, basis: '' },
  };
}
