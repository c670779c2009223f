import type { CoreClaim } from '../domain/situation.js';
import { addClaims, NO_CLAIM } from '../tuner/capacity.js';

/** What the running jobs have claimed of the cluster's spare cores, in total. */
export class CoreClaims {
  private readonly byJob = new Map<string, CoreClaim>();
  private total = NO_CLAIM;

  ofOthers(jobId: string): CoreClaim {
    return addClaims(this.total, this.byJob.get(jobId) ?? NO_CLAIM, -1);
  }

  /** Without a claim, the job is forgotten. */
  set(jobId: string, claim?: CoreClaim): void {
    this.total = addClaims(this.ofOthers(jobId), claim ?? NO_CLAIM);
    if (claim) this.byJob.set(jobId, claim);
    else this.byJob.delete(jobId);
  }
}
