import {
  AttemptReport,
  Demand,
  type HeartbeatRequest,
  type ReportTaskRequest,
} from '../../shared/generated/mronline/v1/hook.js';
import { parseAttemptId, TASK_TYPES, type TaskType } from '../../shared/hadoop-ids.js';
import { ranAsOwn, teaches } from '../domain/attempts.js';
import type { Attempt, Choice, ClusterTraits, CoreClaim, JobProfile, Phase, Situation } from '../domain/situation.js';
import { addAttemptReport, addTaskReport, addTime, addUsage, newAttempt } from './attempt.js';
import type { ContainerUsage } from './container-usage.js';
import type { NodeTable } from './node-table.js';

export interface JobMonitorOptions {
  job: JobProfile;
  cluster: ClusterTraits;
  nodes: NodeTable;
  choiceOf: (configurationId: string) => Choice | undefined;
}

/** Reports that come before the ApplicationMaster has named their attempt. They are few, and soon claimed. */
const MOST_EARLY_REPORTS = 10_000;

/** Twice what the tuner learns from. */
const ENDED_KEPT_WHOLE = 512;
const BASELINE_KEPT = 16;
/** The next run is sized for the largest tasks, which start first. Steps of this size keep their number small. */
const RECORD_STEP = 1.02;
const RECORD_FIELDS = ['inputBytes', 'mapOutputBytes', 'liveHeapMb'] as const;

class PhaseRecord {
  /** Each with its container's samples, once there are any. */
  readonly running = new Map<Attempt, ContainerUsage | undefined>();
  readonly ended: Attempt[] = [];
  readonly baseline: Attempt[] = [];
  readonly latest = new Map<string, Attempt>();
  /** Takes the place of old successes, of which only the store has more to say. */
  readonly oldSuccess: Attempt;
  private thinned = 0;
  private readonly records = { inputBytes: 0, mapOutputBytes: 0, liveHeapMb: 0 };

  constructor(job: JobProfile, type: TaskType) {
    const task = { jobId: job.id, taskId: '', type, index: 0 };
    this.oldSuccess = newAttempt(AttemptReport.create(), task, job.tasks[type].own);
    this.oldSuccess.state = 'succeeded';
  }

  /** A heartbeat names a running attempt only when there is news of it. */
  refreshRunning(nodes: NodeTable, applicationMasterTimeMs: number): void {
    this.running.forEach((known, attempt) => {
      const usage = known && !known.forgotten ? known : nodes.usageOf(attempt.containerId);
      if (usage !== known) this.running.set(attempt, usage);
      if (usage) addUsage(attempt, usage);
      addTime(attempt, applicationMasterTimeMs);
    });
  }

  end(attempt: Attempt): void {
    if (!this.running.delete(attempt)) return;
    this.ended.push(attempt);
    if (attempt.state === 'succeeded' && ranAsOwn(attempt) && this.baseline.push(attempt) > BASELINE_KEPT)
      this.baseline.shift();
  }

  thin(attempts: Map<string, Attempt>): void {
    for (; this.thinned < this.ended.length - ENDED_KEPT_WHOLE; this.thinned++) {
      const attempt = this.ended[this.thinned];
      if (attempt?.state !== 'succeeded' || attempt.choice?.label === 'rescue' || this.setsRecord(attempt)) continue;
      this.ended[this.thinned] = this.oldSuccess;
      attempts.set(attempt.id, this.oldSuccess);
      if (this.latest.get(attempt.taskId) === attempt) this.latest.set(attempt.taskId, this.oldSuccess);
    }
  }

  private setsRecord(attempt: Attempt): boolean {
    if (!attempt.confirmed || attempt.liveHeapMb === 0) return false;
    const broken = RECORD_FIELDS.filter((field) => attempt[field] > RECORD_STEP * this.records[field]);
    for (const field of broken) this.records[field] = attempt[field];
    return broken.length > 0;
  }
}

/** Joins all that is heard of one job into one record for each attempt. */
export class JobMonitor {
  readonly attempts = new Map<string, Attempt>();
  private readonly phases: Record<TaskType, PhaseRecord>;
  private readonly earlyReports = new Map<string, ReportTaskRequest>();
  private readonly partitions = { maps: 0, splitBytes: 0, bytes: [] as number[] };
  private readonly partitionedTaskIds = new Set<string>();

  constructor(private readonly options: JobMonitorOptions) {
    this.phases = { map: new PhaseRecord(options.job, 'map'), reduce: new PhaseRecord(options.job, 'reduce') };
  }

  /** Returns the attempts that have just ended, or whose end has changed. */
  addHeartbeat(heartbeat: HeartbeatRequest): Attempt[] {
    const { nodes } = this.options;
    // Before the new ends are added, so that each is seen whole for at least one pass.
    for (const type of TASK_TYPES) this.phases[type].thin(this.attempts);
    const ended: Attempt[] = [];
    for (const report of heartbeat.attempts) {
      const attempt = this.attempts.get(report.attemptId) ?? this.addAttempt(report);
      if (!attempt) continue;
      const phase = this.phases[attempt.type];
      if (attempt === phase.oldSuccess || (attempt.state !== 'running' && report.state === 'RUNNING')) continue;
      const stateBefore = attempt.state;
      const usage = report.state !== 'RUNNING' && nodes.usageOf(attempt.containerId);
      if (usage) addUsage(attempt, usage);
      addAttemptReport(attempt, report, heartbeat.timeMs);
      const early = this.earlyReports.get(attempt.id);
      if (early && this.earlyReports.delete(attempt.id)) this.addTaskReport(early);
      if (attempt.state !== stateBefore) ended.push(attempt);
      if (attempt.state !== 'running') phase.end(attempt);
    }
    for (const type of TASK_TYPES) this.phases[type].refreshRunning(nodes, heartbeat.timeMs);
    return ended;
  }

  /** Returns the attempt, once the ApplicationMaster has named it. */
  addTaskReport(report: ReportTaskRequest): Attempt | undefined {
    const attempt = this.attempts.get(report.attemptId);
    if (!attempt) {
      if (this.earlyReports.size < MOST_EARLY_REPORTS) this.earlyReports.set(report.attemptId, report);
      return undefined;
    }
    if (attempt === this.phases[attempt.type].oldSuccess) return undefined;
    addTaskReport(attempt, report);
    const complete =
      report.partitionBytes.length === this.options.job.tasks.reduce.count && report.partitionBytes.length > 0;
    if (complete && !this.partitionedTaskIds.has(attempt.taskId)) {
      this.partitionedTaskIds.add(attempt.taskId);
      this.partitions.maps++;
      this.partitions.splitBytes += attempt.inputBytes;
      this.partitions.bytes = report.partitionBytes.map(
        (bytes, partition) => bytes + (this.partitions.bytes[partition] ?? 0),
      );
    }
    return attempt;
  }

  situation(heartbeat: HeartbeatRequest, nowMs: number, othersClaim: CoreClaim): Situation {
    const { job, cluster, nodes, choiceOf } = this.options;
    const phase = (type: TaskType, demand = Demand.create()): Phase => ({
      waiting: demand.waiting,
      completed: demand.completed,
      // The hook reads the two counts one after the other, while tasks go on ending.
      succeeded: Math.max(0, demand.completed - demand.unsuccessful),
      retryingTaskIds: demand.retryingTaskIds,
      starting: demand.startingConfigurationIds.map(choiceOf),
      running: [...this.phases[type].running.keys()],
      ended: this.phases[type].ended,
      baseline: this.phases[type].baseline.filter(teaches),
      latest: this.phases[type].latest,
    });
    return {
      nowMs,
      job,
      cluster,
      partitions: this.partitions,
      nodes: nodes.nodeLoads,
      clusterNodes: heartbeat.clusterNodes || nodes.nodeLoads.length,
      applications: nodes.applications,
      othersClaim,
      headroomMb: heartbeat.headroomMb,
      knowsHeadroom: heartbeat.clusterNodes > 0,
      phases: { map: phase('map', heartbeat.maps), reduce: phase('reduce', heartbeat.reduces) },
    };
  }

  /** Undefined for an id that is not of this job. */
  private addAttempt(report: AttemptReport): Attempt | undefined {
    const { job, choiceOf } = this.options;
    const task = parseAttemptId(report.attemptId);
    if (task?.jobId !== job.id) return undefined;
    const { running, latest } = this.phases[task.type];
    const attempt = newAttempt(report, task, job.tasks[task.type].own, choiceOf(report.configurationId));
    attempt.seenFromOutside = job.watchOnlyBecause !== undefined && report.configurationId === '';
    this.attempts.set(attempt.id, attempt);
    running.set(attempt, undefined);
    if (attempt.startMs >= (latest.get(task.taskId)?.startMs ?? 0)) latest.set(task.taskId, attempt);
    return attempt;
  }
}
