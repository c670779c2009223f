import { grantedMb } from '../../shared/constraints.js';
import { heldApplicationMasterMb, ownApplicationMasterMb } from '../domain/application-master-size.js';
import { taskCountOf } from '../domain/job.js';
import { killsForMemory } from '../domain/memory-limits.js';
import type { ApplicationMasterPlan } from '../domain/plan.js';
import type { Explain, JobOnCluster, Situation } from '../domain/situation.js';

// docs/measurements.md has a job of 10,000 tasks that checks these.
/** What its process holds after a collection, once all its code is loaded and compiled. */
const WORKING_MB = 288;
/** Room for garbage between collections, and the margin that the hook's MemoryWatch leaves free. */
const FREE_MB = 64 + 96;
/** It keeps the record of each task, with every counter, until the job ends. The collector's spare heap is included. */
const TASK_MB = { record: 0.04, counter: 0.0003 };
/** A thread and a connection launch containers on each node, and Hadoop stops at 500 threads. */
const LAUNCHER = { mb: 0.25, most: 500 };
/** A smaller gain is not worth the collections. */
const LEAST_SHRINK_SHARE = 0.2;

/** Its death fails the job, so where YARN kills for memory it shrinks only if all that it can come to hold is known. */
function unsureBecause({ job, cluster }: JobOnCluster): string | undefined {
  if (!killsForMemory(cluster)) return undefined;
  if (cluster.virtualRatio !== undefined) return "YARN's check of virtual memory counts the whole of its heap limit";
  if (cluster.killsOneProcess) return 'at the limit of its cgroup the kernel would kill it at once';
  const runsOnce = job.stages.find(({ count, runsOnceBecause }) => count > 0 && runsOnceBecause);
  const doubt =
    job.applicationMaster?.atRiskBecause ??
    (cluster.oneApplicationMasterKey && `${cluster.oneApplicationMasterKey} is 1`) ??
    (runsOnce && `its ${runsOnce.plural} must not run twice`);
  return doubt && `this cluster kills a container that outgrows its size, and ${doubt}`;
}

/** For all the job's tasks, so that it does not depend on room to grow. */
function neededMb({ job, cluster }: JobOnCluster, clusterNodes: number, mostCounters: number): number {
  const tasks = taskCountOf(job.stages);
  const tasksMb = tasks * (TASK_MB.record + mostCounters * TASK_MB.counter);
  const launchersMb = LAUNCHER.mb * Math.min(tasks, clusterNodes, LAUNCHER.most);
  return grantedMb(WORKING_MB + FREE_MB + tasksMb + launchersMb, { ...cluster.limits, maximumMb: Infinity });
}

/** Undefined where it cannot be resized, or too little would be saved. */
function smallerMb(setting: JobOnCluster, clusterNodes: number): number | undefined {
  const { job, cluster } = setting;
  if (!job.applicationMaster || !cluster.growsContainers || !job.options.resizeMaster) return undefined;
  const containerMb = neededMb(setting, clusterNodes, job.applicationMaster.mostCounters);
  return containerMb > ownApplicationMasterMb(setting) * (1 - LEAST_SHRINK_SHARE) ? undefined : containerMb;
}

const keptBecauseIn = (setting: JobOnCluster) => setting.job.applicationMaster?.fixedBecause ?? unsureBecause(setting);

/** What its container would give back if the job were tuned. */
export function sparedByApplicationMasterMb(setting: JobOnCluster, clusterNodes: number): number {
  const containerMb = smallerMb(setting, clusterNodes);
  return containerMb === undefined || keptBecauseIn(setting) ? 0 : ownApplicationMasterMb(setting) - containerMb;
}

/** The size that it would have had without `--size-master`. A script may have overridden what that flag asked for. */
function replacedMb({ job }: JobOnCluster): number | undefined {
  const { sizedMaster } = job.options;
  return job.applicationMaster && sizedMaster?.askedMb === job.applicationMasterMb ? sizedMaster.siteMb : undefined;
}

/** Undefined where the ApplicationMaster is to have the job's own size. Its heap limit is never changed. */
export function planApplicationMaster(situation: Situation, explain: Explain): ApplicationMasterPlan | undefined {
  const { job, cluster, knowsHeadroom, returnedByApplicationMasterMb } = situation;
  const traits = job.applicationMaster;
  const [ownMb, containerMb] = [ownApplicationMasterMb(situation), smallerMb(situation, situation.clusterNodes)];
  const siteMb = replacedMb(situation);
  if (siteMb !== undefined) {
    const message = `Because of --size-master, the ApplicationMaster started with ${ownMb} MB in place of the site's ${siteMb} MB. The savings given for this job leave that out.`;
    explain({ rule: 'sized-application-master', message });
  }
  if (!traits || !knowsHeadroom || containerMb === undefined) return undefined;

  const rule = 'application-master';
  const keptBecause = keptBecauseIn(situation);
  if (keptBecause) {
    // The JVM flags of --size-master would be given as the reason.
    if (siteMb === undefined)
      explain({ rule, message: `The ApplicationMaster is to have the job's own ${ownMb} MB: ${keptBecause}.` });
    return undefined;
  }
  if (returnedByApplicationMasterMb > 0) {
    const before = siteMb === undefined ? `the job's ${ownMb} MB` : `the ${ownMb} MB that it started with`;
    const message = `The ApplicationMaster's container has ${heldApplicationMasterMb(situation)} MB in place of ${before}. It keeps its heap limit, and grows again if it needs to.`;
    explain({ rule, message });
  }
  const { stepMb } = cluster.limits;
  return { containerMb, ownMb, stepMb, collects: traits.givesMemoryBack, enforced: killsForMemory(cluster) };
}
