import { grantedMb } from '../../shared/constraints.js';
import type { JobOnCluster, Situation } from './situation.js';

export const ownApplicationMasterMb = ({ job, cluster }: JobOnCluster): number =>
  grantedMb(job.applicationMasterMb, cluster.limits);

/** What YARN holds for it now. */
export const heldApplicationMasterMb = (situation: Situation): number =>
  ownApplicationMasterMb(situation) - situation.returnedByApplicationMasterMb;
