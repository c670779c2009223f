import { Demand, type JobReport } from '../../shared/generated/mronline/v1/hook.js';
import type { Configuration, Policy, Slot, StagePolicy } from '../../shared/generated/mronline/v1/policy.js';
import type { Choice } from '../domain/attempt.js';
import type { Stage } from '../domain/job.js';
import type { Batch, JobPlan, StageLaunches } from '../domain/plan.js';

/** The hook reports at least this often, and each report brings a new lease. */
export const REPORTS_PER_LEASE = 4;
export const CLOSE_TERMS = { leaseMs: 4000, reportIntervalMs: 200 };
export const USUAL_TERMS = { leaseMs: 12_000, reportIntervalMs: 3000 };

export interface Wording {
  /** The one that the plan was made from. Its counts are where the policy's quotas start. */
  report: JobReport;
  configurationOf: (stage: Stage, choice: Choice) => Configuration;
  taskIdOf: (attemptId: string) => string | undefined;
}

function stagePolicy(launches: StageLaunches, { report, configurationOf, taskIdOf }: Wording): StagePolicy {
  const { stage, room, batches, retries, liveChanges, awaitsEnds, awaitsTaskReports, rescues } = launches;
  const demand = report.demands.find(({ stageId }) => stageId === stage.id) ?? Demand.create();
  const quotas = new Map(Object.entries(demand.grantedByLabel));
  const slotOf = ({ choice, count, taskIds = [] }: Batch): Slot => {
    const label = choice?.label ?? '';
    // Batches of one label follow one another.
    const quota = count > 0 ? (quotas.get(label) ?? 0) + count : 0;
    if (count > 0) quotas.set(label, quota);
    const configuration = choice && configurationOf(stage, choice);
    return { configuration, label, quota: quota < Infinity ? quota : undefined, taskIds, retryIds: [] };
  };
  const retryIdOf = new Map(demand.retryIds.map((id) => [taskIdOf(id), id]));
  const retrySlots = retries.map((retry) => ({
    ...slotOf(retry),
    taskIds: [],
    retryIds: retry.taskIds?.flatMap((taskId) => retryIdOf.get(taskId) ?? []) ?? [],
  }));
  return {
    stageId: stage.id,
    atOnce: room.atOnce < Infinity ? room.atOnce : undefined,
    grantedUpTo: demand.granted + room.now,
    slots: [...retrySlots, ...batches.map(slotOf)],
    liveChanges,
    awaitsEnds,
    awaitsTaskReports,
    rescues,
  };
}

/** Puts a plan in absolute numbers. Without one, the policy leaves the job to Hadoop. Its version is left at 0. */
export function policyOf(plan: JobPlan | undefined, wording: Wording): Policy {
  return {
    version: 0,
    heardSequence: wording.report.sequence,
    ...(plan?.followsClosely ? CLOSE_TERMS : USUAL_TERMS),
    stages: plan?.launches?.map((launches) => stagePolicy(launches, wording)) ?? [],
    resizes: plan?.resizes ?? [],
    abandonedAttemptIds: plan?.abandonedAttemptIds ?? [],
    avoidedHosts: plan?.avoidedHosts ?? [],
    heartbeatMs: plan?.heartbeatMs ?? 0,
    wrapsTasks: plan?.wrapsTasks ?? false,
    holdsSpeculation: plan?.holdsSpeculation ?? false,
    sortsByPrefix: plan?.sortsByPrefix ?? false,
    archivesClasses: plan?.archivesClasses ?? false,
    withholdsAsks: plan?.withholdsAsks ?? false,
    applicationMaster: plan?.applicationMaster,
    idleReleaseMs: plan?.idleReleaseMs ?? 0,
  };
}
