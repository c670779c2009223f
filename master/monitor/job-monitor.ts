import {
  AttemptReport,
  Demand,
  type HeartbeatRequest,
  type ReportTaskRequest,
} from '../../shared/generated/mronline/v1/hook.js';
import { type Attempt, type Choice, teaches } from '../domain/attempt.js';
import type { EngineNames } from '../domain/engine.js';
import { type JobProfile, perStage, type PerStage, type Stage, stagesFedBy, taskCountOf } from '../domain/job.js';
import type { ClusterTraits, CoreClaim, Situation, StageProgress } from '../domain/situation.js';
import { addAttemptReport, addTaskReport, addUsage, newAttempt } from './attempt.js';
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

/** Joins all that is heard of one job into one record for each attempt. */
export class JobMonitor {
  readonly attempts = new Map<string, Attempt>();
  private readonly recordOf: PerStage<StageRecord>;
  private readonly earlyReports = new Map<string, ReportTaskRequest>();

  constructor(private readonly options: JobMonitorOptions) {
    const { job } = options;
    this.recordOf = perStage(job, (stage) => new StageRecord(stage, taskCountOf(stagesFedBy(job, stage))));
  }

  /** Returns the attempts that have just ended, or whose end has changed. */
  addHeartbeat(heartbeat: HeartbeatRequest): Attempt[] {
    const { job, names, nodes } = this.options;
    // Before the new ends are added, so that each is seen whole for at least one pass.
    for (const stage of job.stages) this.recordOf(stage).thin(this.attempts);
    const ended: Attempt[] = [];
    for (const report of heartbeat.attempts) {
      const attempt = this.attempts.get(report.attemptId) ?? this.addAttempt(report);
      if (!attempt) continue;
      const record = this.recordOf(attempt.stage);
      if (attempt === record.oldSuccess || (attempt.state !== 'running' && report.state === 'RUNNING')) continue;
      const stateBefore = attempt.state;
      const usage = report.state !== 'RUNNING' && nodes.usageOf(attempt.containerId);
      if (usage) addUsage(attempt, usage);
      addAttemptReport(attempt, report, names.countersOf(attempt.stage), heartbeat.timeMs);
      const early = this.earlyReports.get(attempt.id);
      if (early && this.earlyReports.delete(attempt.id)) this.addTaskReport(early);
      if (attempt.state !== stateBefore) ended.push(attempt);
      if (attempt.state !== 'running') record.end(attempt);
    }
    for (const stage of job.stages) this.recordOf(stage).refreshRunning(nodes, heartbeat.timeMs);
    return ended;
  }

  /** Returns the attempt, once the ApplicationMaster has named it. */
  addTaskReport(report: ReportTaskRequest): Attempt | undefined {
    const attempt = this.attempts.get(report.attemptId);
    if (!attempt) {
      if (this.earlyReports.size < MOST_EARLY_REPORTS) this.earlyReports.set(report.attemptId, report);
      return undefined;
    }
    const record = this.recordOf(attempt.stage);
    if (attempt === record.oldSuccess) return undefined;
    addTaskReport(attempt, report);
    record.addPartitions(attempt, report.partitionBytes);
    return attempt;
  }

  situation(heartbeat: HeartbeatRequest, nowMs: number, othersClaim: CoreClaim): Situation {
    const { job, cluster, nodes, choiceOf } = this.options;
    const progressIn = (stage: Stage): StageProgress => {
      const demand = heartbeat.demands.find(({ stageId }) => stageId === stage.id) ?? Demand.create();
      const { running, ended, baseline, latest, partitions } = this.recordOf(stage);
      return {
        stage,
        waiting: demand.waiting,
        completed: demand.completed,
        // The hook reads the two counts one after the other, while tasks go on ending.
        succeeded: Math.max(0, demand.completed - demand.unsuccessful),
        retryingTaskIds: demand.retryingTaskIds,
        starting: demand.startingConfigurationIds.map(choiceOf),
        running: [...running.keys()],
        ended,
        baseline: baseline.filter(teaches),
        latest,
        partitions,
      };
    };
    return {
      nowMs,
      job,
      cluster,
      nodes: nodes.nodeLoads,
      clusterNodes: heartbeat.clusterNodes || nodes.nodeLoads.length,
      applications: nodes.applications,
      othersClaim,
      headroomMb: heartbeat.headroomMb,
      knowsHeadroom: heartbeat.clusterNodes > 0,
      progress: job.stages.map(progressIn),
    };
  }

  /** Undefined for an id that is not of this job. */
  private addAttempt(report: AttemptReport): Attempt | undefined {
    const { job, names, choiceOf } = this.options;
    const task = names.taskOfAttempt(job, report.attemptId);
    if (!task) return undefined;
    const { running, latest } = this.recordOf(task.stage);
    const attempt = newAttempt(report, task, choiceOf(report.configurationId));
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
