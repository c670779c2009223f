import { AttemptReport } from '../../shared/generated/mronline/v1/hook.js';
import { type Attempt, ranAsOwn } from '../domain/attempt.js';
import type { JobProfile, Stage } from '../domain/job.js';
import { ENDED_KEPT_WHOLE, FIRST_KEPT_WHOLE, type Partitions } from '../domain/situation.js';
import { addTime, addUsage, newAttempt } from './attempt.js';
import type { ContainerUsage } from './container-usage.js';
import type { NodeTable } from './node-table.js';
import { applicationOfJob } from '../../shared/hadoop-ids.js';

/** By then an ended attempt's last samples and its own last report have come. */
const SETTLES_WITHIN_MS = 8000;
const BASELINE_KEPT = 16;
/** The next run is sized for the largest tasks, which start first. Steps of this size keep their number small. */
const RECORD_STEP = 1.02;
const RECORD_FIELDS = ['inputBytes', 'outputBytes', 'liveHeapMb'] as const;

export const isSettled = ({ startMs, durationMs }: Attempt, applicationMasterTimeMs: number): boolean =>
  applicationMasterTimeMs - startMs - durationMs >= SETTLES_WITHIN_MS;

/** The attempts of one stage. */
export class StageRecord {
  /** Each with its container's samples, once there are any. */
  readonly running = new Map<Attempt, ContainerUsage | undefined>();
  readonly ended: Attempt[] = [];
  readonly baseline: Attempt[] = [];
  readonly latest = new Map<string, Attempt>();
  /** Takes the place of old successes, of which only the store has more to say. */
  readonly oldSuccess: Attempt;
  partitions: Partitions = { tasks: 0, inputBytes: 0, bytes: [] };
  private readonly partitionedTaskIds = new Set<string>();
  private thinned = FIRST_KEPT_WHOLE;
  private readonly records = { inputBytes: 0, outputBytes: 0, liveHeapMb: 0 };

  /** `partitionCount` is the number of tasks that it feeds. */
  constructor(
    stage: Stage,
    private readonly partitionCount: number,
  ) {
    this.oldSuccess = newAttempt(AttemptReport.create(), { taskId: '', stage, isFirst: true });
    this.oldSuccess.state = 'succeeded';
  }

  /** A report names a running attempt only when there is news of it. */
  refreshRunning(nodes: NodeTable, job: JobProfile, applicationMasterTimeMs: number, nowMs: number): void {
    this.running.forEach((known, attempt) => {
      const usage =
        known && !known.forgotten ? known : nodes.expect(attempt.containerId, nowMs, applicationOfJob(job.id));
      if (job.sharedContainers && usage.attemptId !== attempt.id) {
        if (attempt.inheritedMs > 0) usage.handOver(job.id, attempt.id);
        else Object.assign(usage, { jobId: job.id, attemptId: attempt.id });
      }
      if (usage !== known) this.running.set(attempt, usage);
      attempt.sampledAtMs ||= nowMs;
      usage.containerMb = attempt.settings.containerMb;
      addUsage(attempt, usage);
      addTime(attempt, applicationMasterTimeMs);
    });
  }

  end(attempt: Attempt): void {
    if (!this.running.delete(attempt)) return;
    this.ended.push(attempt);
    if (attempt.state === 'succeeded' && ranAsOwn(attempt) && this.baseline.push(attempt) > BASELINE_KEPT)
      this.baseline.shift();
  }

  addPartitions({ taskId, inputBytes }: Attempt, partitionBytes: readonly number[]): void {
    const complete = partitionBytes.length === this.partitionCount && partitionBytes.length > 0;
    if (!complete || this.partitionedTaskIds.has(taskId)) return;
    this.partitionedTaskIds.add(taskId);
    const before = this.partitions;
    this.partitions = {
      tasks: before.tasks + 1,
      inputBytes: before.inputBytes + inputBytes,
      bytes: partitionBytes.map((bytes, partition) => bytes + (before.bytes[partition] ?? 0)),
    };
  }

  thin(attempts: Map<string, Attempt>, applicationMasterTimeMs: number): void {
    for (; this.thinned < this.ended.length - ENDED_KEPT_WHOLE; this.thinned++) {
      const attempt = this.ended[this.thinned];
      if (attempt && !isSettled(attempt, applicationMasterTimeMs)) return;
      if (attempt?.state !== 'succeeded' || attempt.choice?.label === 'rescue' || this.raiseRecords(attempt)) continue;
      this.ended[this.thinned] = this.oldSuccess;
      attempts.set(attempt.id, this.oldSuccess);
      if (this.latest.get(attempt.taskId) === attempt) this.latest.set(attempt.taskId, this.oldSuccess);
    }
  }

  private raiseRecords(attempt: Attempt): boolean {
    if (!attempt.confirmed || attempt.liveHeapMb === 0) return false;
    const broken = RECORD_FIELDS.filter((field) => attempt[field] > RECORD_STEP * this.records[field]);
    for (const field of broken) this.records[field] = attempt[field];
    return broken.length > 0;
  }
}
