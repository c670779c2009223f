import { AttemptReport, Demand, type JobReport, type TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import { ownApplicationMasterMb } from '../domain/application-master-size.js';
import { type Attempt, type Choice, teaches } from '../domain/attempt.js';
import type { EngineNames } from '../domain/engine.js';
import { type JobProfile, perStage, type PerStage, type Stage, stagesFedBy, taskCountOf } from '../domain/job.js';
import type { ClusterTraits, CoreClaim, Holding, Situation, StageProgress } from '../domain/situation.js';
import { addAttemptReport, addTaskReport, addUsage, newAttempt } from './attempt.js';
import type { ContainerUsage } from './container-usage.js';
import type { NodeTable } from './node-table.js';
import { StageRecord } from './stage-record.js';

export interface JobMonitorOptions {
  job: JobProfile;
  names: EngineNames;
  cluster: ClusterTraits;
  nodes: NodeTable;
  choiceOf: (configurationId: string) => Choice | undefined;
}

/** Reports that come before the ApplicationMaster has named their attempt. They are few, and soon claimed. */
const MOST_EARLY_REPORTS = 10_000;

/** A task sends its last report as its JVM exits, just after it has told its ApplicationMaster of its success. */
const LAST_REPORT_WITHIN_MS = 1500;
const LATEST_ENDS = 32;

/** What a pass knows beyond the job's last report. */
export interface Moment {
  nowMs: number;
  /** The ApplicationMaster's clock, as far as it can be told. */
  applicationMasterTimeMs: number;
  othersClaim: CoreClaim;
  aheadInQueue: Holding;
  seesEachSecond: boolean;
}

/** Joins all that is heard of one job into one record for each attempt. */
export class JobMonitor {
  readonly attempts = new Map<string, Attempt>();
  private readonly recordOf: PerStage<StageRecord>;
  private readonly earlyReports = new Map<string, TaskReport>();

  constructor(private readonly options: JobMonitorOptions) {
    const { job } = options;
    this.recordOf = perStage(job, (stage) => new StageRecord(stage, taskCountOf(stagesFedBy(job, stage))));
  }

  /** Returns the attempts that have just ended, or whose end has changed. */
  addJobReport({ attempts, demands, timeMs }: JobReport): Attempt[] {
    const { job, names, nodes } = this.options;
    for (const { stageId, count } of demands) {
      const stage = count === undefined ? undefined : job.stages.find(({ id }) => id === stageId);
      if (stage) Object.assign(stage, { count, awaitsCount: false });
    }
    // Before the new ends are added, so that each is seen whole for at least one pass.
    for (const stage of job.stages) this.recordOf(stage).thin(this.attempts, timeMs);
    const ended: Attempt[] = [];
    for (const report of attempts) {
      const attempt = this.attempts.get(report.attemptId) ?? this.addAttempt(report);
      if (!attempt) continue;
      const record = this.recordOf(attempt.stage);
      if (attempt === record.oldSuccess || (attempt.state !== 'running' && report.state === 'RUNNING')) continue;
      const stateBefore = attempt.state;
      const usage = report.state !== 'RUNNING' && nodes.usageOf(attempt.containerId);
      if (usage) this.addUsageAtEnd(attempt, usage);
      addAttemptReport(attempt, report, names.countersOf(attempt.stage), timeMs);
      const early = this.earlyReports.get(attempt.id);
      if (early && this.earlyReports.delete(attempt.id)) this.addTaskReport(early);
      if (attempt.state !== stateBefore) ended.push(attempt);
      if (attempt.state !== 'running') record.end(attempt);
    }
    return ended;
  }

  /** Returns the attempt, once the ApplicationMaster has named it. */
  addTaskReport(report: TaskReport): Attempt | undefined {
    const attempt = this.attempts.get(report.attemptId);
    if (!attempt) {
      const properties = { ...this.earlyReports.get(report.attemptId)?.properties, ...report.properties };
      if (this.earlyReports.size < MOST_EARLY_REPORTS)
        this.earlyReports.set(report.attemptId, { ...report, properties });
      return undefined;
    }
    const record = this.recordOf(attempt.stage);
    if (attempt === record.oldSuccess) return undefined;
    addTaskReport(attempt, report);
    record.addPartitions(attempt, report.partitionBytes);
    return attempt;
  }

  /** Returns the attempt, if it had ended before these last samples came. */
  addLastUsage(usage: ContainerUsage): Attempt | undefined {
    const attempt = this.attempts.get(usage.attemptId);
    if (attempt?.containerId !== usage.containerId || attempt.state === 'running') return undefined;
    const { cpuMs, peakRssMb } = attempt;
    this.addUsageAtEnd(attempt, usage);
    return attempt.cpuMs > cpuMs || attempt.peakRssMb > peakRssMb ? attempt : undefined;
  }

  /** Brings the running attempts up to that moment. */
  advanceTo(report: JobReport, moment: Moment): Situation {
    const { nowMs, applicationMasterTimeMs, othersClaim, aheadInQueue, seesEachSecond } = moment;
    const { job, names, cluster, nodes, choiceOf } = this.options;
    const lacksLastReport = ({ state, confirmed, heapIsProvisional, startMs, durationMs }: Attempt) =>
      state === 'succeeded' &&
      (!confirmed || heapIsProvisional) &&
      applicationMasterTimeMs - startMs - durationMs < LAST_REPORT_WITHIN_MS;
    const applicationMaster = job.sharedContainers && nodes.usageOf(report.applicationMasterContainerId);
    if (applicationMaster) applicationMaster.jobId = job.id;
    const progressIn = (stage: Stage): StageProgress => {
      const demand = report.demands.find(({ stageId }) => stageId === stage.id) ?? Demand.create();
      this.recordOf(stage).refreshRunning(nodes, job, applicationMasterTimeMs, nowMs);
      const { running, ended, baseline, latest, partitions } = this.recordOf(stage);
      return {
        stage,
        waiting: demand.waiting,
        completed: demand.completed,
        // The hook reads the two counts one after the other, while tasks go on ending.
        succeeded: Math.max(0, demand.completed - demand.unsuccessful),
        retryingTaskIds: demand.retryIds.flatMap((id) => names.taskOfAttempt(job, id)?.taskId ?? []),
        starting: demand.startingConfigurationIds.map(choiceOf),
        running: [...running.keys()],
        ended,
        baseline: baseline.filter(teaches),
        latest,
        partitions,
        awaitsLastReport: !seesEachSecond && ended.slice(-LATEST_ENDS).some(lacksLastReport),
      };
    };
    const size = report.applicationMasterSize;
    return {
      nowMs,
      job,
      cluster,
      nodes: nodes.nodeLoads,
      clusterNodes: report.clusterNodes || nodes.nodeLoads.length,
      applications: nodes.applications,
      seesEachSecond,
      othersClaim,
      aheadInQueue,
      headroomMb: report.headroomMb,
      returnedByApplicationMasterMb: size
        ? Math.max(0, ownApplicationMasterMb({ job, cluster }) - size.containerMb)
        : 0,
      releasedContainers: report.idle?.released ?? 0,
      knowsHeadroom: report.clusterNodes > 0,
      progress: job.stages.map(progressIn),
    };
  }

  private addUsageAtEnd(attempt: Attempt, usage: ContainerUsage): void {
    if (this.options.job.sharedContainers) {
      // One that was never heard of as running has no samples of its own, and a container's next task may have begun.
      if (usage.attemptId !== attempt.id) return;
      usage.attemptId = '';
    }
    addUsage(attempt, usage);
    if (usage.ended) this.options.nodes.forget(usage);
  }

  /** Undefined for an id that is not of this job. */
  private addAttempt(report: AttemptReport): Attempt | undefined {
    const { job, names, nodes, choiceOf } = this.options;
    const task = names.taskOfAttempt(job, report.attemptId);
    if (!task) return undefined;
    const { running, latest } = this.recordOf(task.stage);
    const attempt = newAttempt(report, task, choiceOf(report.configurationId));
    attempt.node = nodes.sharedName(attempt.node);
    attempt.seenFromOutside = job.watchOnlyBecause !== undefined && report.configurationId === '';
    this.attempts.set(attempt.id, attempt);
    running.set(attempt, undefined);
    if (attempt.startMs >= (latest.get(task.taskId)?.startMs ?? 0)) latest.set(task.taskId, attempt);
    return attempt;
  }
}

/** For tasks that were seen to start a program, where the job's code showed no sign of that. */
export function noteChildren({ options }: JobProfile, stage: Stage): void {
  stage.startsChildren = true;
  if (options.repeatable || stage.runsOnceBecause) return;
  stage.runsOnceBecause = 'one was seen to start another program';
  stage.liftedByRepeatable = true;
}
