import type { JobProfile } from '../domain/job.js';
import type { JobPlan } from '../domain/plan.js';
import type { CoreClaim, Holding } from '../domain/situation.js';
import { addClaims, NO_CLAIM, NO_HOLDING } from '../tuner/capacity.js';

type Claims = Pick<JobPlan, 'claim' | 'holding'>;

const queuedMs = ({ submitMs, startMs }: JobProfile) => submitMs ?? startMs;

/** What the running jobs have claimed of the cluster's spare cores, and of its memory. */
export class CoreClaims {
  private readonly byJob = new Map<string, Claims & { job: JobProfile }>();
  private total = NO_CLAIM;

  ofOthers(jobId: string): CoreClaim {
    return addClaims(this.total, this.byJob.get(jobId)?.claim ?? NO_CLAIM, -1);
  }

  aheadOf(later: JobProfile): Holding {
    const ahead = { ...NO_HOLDING };
    for (const { job, holding } of this.byJob.values()) {
      if (queuedMs(job) >= queuedMs(later) || job.queue !== later.queue) continue;
      ahead.heldMb += holding.heldMb;
      ahead.untunedMb += holding.untunedMb;
    }
    return ahead;
  }

  set(job: JobProfile, { claim, holding }: Claims): void {
    this.total = addClaims(this.ofOthers(job.id), claim);
    this.byJob.set(job.id, { job, claim, holding });
  }

  forget(jobId: string): void {
    this.total = this.ofOthers(jobId);
    this.byJob.delete(jobId);
  }
}
