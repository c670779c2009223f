import { nameOf } from '../../shared/catalogue.js';
import { grantedMb } from '../../shared/constraints.js';
import type { Attempt } from '../domain/attempt.js';
import type { Stage } from '../domain/job.js';
import { killsForMemory } from '../domain/memory-limits.js';
import type { ClusterTraits, JobOnCluster } from '../domain/situation.js';

/** A task is held this far below its container's limit. The hook's hold.sh has the same figure. */
export const HOLD_MARGIN_MB = 32;
/** What a task is expected to use fills at most this much of its container. */
const FULLEST_CONTAINER_SHARE = 0.92;

export function ownContainerMb({ cluster }: JobOnCluster, stage: Stage): number {
  return grantedMb(stage.own.containerMb, cluster.limits);
}

/** The smallest container that both of YARN's checks would allow for these figures. */
export function chargedMb({ virtualRatio }: ClusterTraits, residentMb: number, virtualMb: number): number {
  return Math.max(residentMb, virtualMb / (virtualRatio ?? Infinity));
}

export function peakChargedMb(cluster: ClusterTraits, { peakRssMb, peakVirtualMb }: Attempt): number {
  return chargedMb(cluster, peakRssMb, peakVirtualMb);
}

/** The container for a task that uses this much. */
export function containerFor({ limits }: Pick<ClusterTraits, 'limits'>, usedMb: number): number {
  return grantedMb(Math.max(usedMb / FULLEST_CONTAINER_SHARE, usedMb + HOLD_MARGIN_MB), limits);
}

/** Why these tasks must have the container that the job asks for, as a clause; undefined where it may follow use. */
export function keepsSizeBecause({ cluster }: JobOnCluster, stage: Stage): string | undefined {
  const { fixed, runsOnceBecause, startsChildren } = stage;
  if (fixed.has('containerMb')) return `${nameOf(stage, 'containerMb')} is final, pinned or excluded`;
  // Holding a task is never sure to save it, since YARN promises no room for its container to grow.
  if (killsForMemory(cluster) && runsOnceBecause) {
    return `this cluster kills a task that outgrows its container, and these tasks must not run twice (${runsOnceBecause})`;
  }
  if (cluster.killsOneProcess && startsChildren) {
    return 'these tasks start other programs, and at the limit of a cgroup the kernel kills just one process, which a pipeline may not notice';
  }
  return undefined;
}
