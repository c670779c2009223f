import { mean } from '../../shared/statistics.js';
import { counted } from '../../shared/text.js';
import { formatPercent } from '../../shared/units.js';
import { isSource, type Stage } from '../domain/job.js';
import { type Explain, progressOf, runningIn, type Situation, upstreamOf } from '../domain/situation.js';
import { type Capacity, capacityOf, coresUsedBy } from './capacity.js';

/** The job's own tasks count as filling the cores from this share on. Daemons take much of the rest. */
const SATURATED_SHARE = 0.6;
const IDLE_SHARE = 0.35;
/** Other applications' containers compete for busy cores from this share on. */
const RIVAL_SHARE = 0.15;
const LIFT_AFTER_MS = 3000;
const WELL_USED_SHARE = 0.85;
const REVIEW_MS = 15_000;
/** With this many tasks for each core, a wrong first guess costs little beside the whole job. */
const TASKS_PER_CORE_TO_GUESS = 4;
/** On a large cluster a host's reading covers five seconds, and stands for five more. */
const READING_LAG_MS = 10_000;

/** A node shares its cores by task, so a job that held its own back would give its time away. */
function hasRivals(situation: Situation, { cores, busyShare, containerCores }: Capacity): boolean {
  if (situation.applications < 2 || busyShare < WELL_USED_SHARE || situation.job.options.goal === 'memory')
    return false;
  return containerCores - coresUsedBy(runningIn(situation), situation) >= RIVAL_SHARE * cores;
}

/**
 * Tasks beyond those that fill the cores only wait for one while holding their memory. The limit is never below the
 * whole cluster's cores, and is lifted when the job does not have those to itself, so it keeps its share against others.
 */
export class CoreLimit {
  private tasks = Infinity;
  private hasBeenSet = false;
  private saturatedSinceMs?: number;
  private needlessSinceMs?: number;
  /** Starting JVMs fill the cores for a moment even in a job that mostly waits, so each false alarm raises this. */
  private proofMs = 3000;
  private review?: { sinceMs: number; busyShares: number[]; contentions: number[] };
  /** Each rise makes the next fall wait longer, so that the limit does not swing. */
  private raised = { times: 0, standsUntilMs: 0 };

  constructor(
    private readonly stage: Stage,
    private readonly explain: Explain,
  ) {}

  update(situation: Situation, capacity: Capacity | undefined): number {
    const { job } = situation;
    if (!capacity || job.sharedContainers?.onlyStartsThem) return Infinity;
    if (!this.hasBeenSet) this.guess(situation, capacity);
    if (progressOf(situation, this.stage).waiting === 0) return this.tasks;
    if (this.tasks === Infinity) this.setIfSaturated(situation, capacity);
    // Tasks that wait for their input say nothing of the cores that they will use.
    else if (upstreamOf(situation, this.stage).every(({ stage, completed }) => completed >= stage.count))
      this.reconsider(situation, capacity);
    return this.tasks;
  }

  private guess(situation: Situation, { cores }: Capacity): void {
    const { sharedContainers, staysInCluster } = situation.job;
    const { waiting, latest } = progressOf(situation, this.stage);
    // The first wave is the dearest, and in a later stage it may be the only one.
    const isWorthIt = isSource(this.stage)
      ? waiting >= TASKS_PER_CORE_TO_GUESS * cores
      : waiting > 0 && this.stage.count >= 2 * cores;
    // Each task beyond the cores would start a JVM of its own, where it could have had a warm one a moment later.
    if (sharedContainers?.reuseIsOn) {
      this.set(cores, 'that is one for each core, which then reuses its JVM, and more are let in if the cores idle');
    } else if (staysInCluster && latest.size === 0 && isWorthIt) {
      this.set(cores, 'that is one for each core, and more are let in if the cores idle');
    }
  }

  private setIfSaturated(situation: Situation, capacity: Capacity): void {
    const { nowMs } = situation;
    const { cores, busyShare } = capacity;
    const { running } = progressOf(situation, this.stage);
    const saturated =
      running.length > cores &&
      coresUsedBy(running, situation) >= SATURATED_SHARE * cores &&
      !hasRivals(situation, capacity);
    this.saturatedSinceMs = saturated ? (this.saturatedSinceMs ?? nowMs) : undefined;
    if (nowMs - (this.saturatedSinceMs ?? nowMs) < this.proofMs || busyShare < WELL_USED_SHARE) return;
    this.set(
      cores,
      `${running.length} were sharing ${counted(cores, 'busy core')}, and each held its memory while it waited`,
    );
  }

  private reconsider(situation: Situation, capacity: Capacity): void {
    const { nowMs, seesEachSecond } = situation;
    const { running } = progressOf(situation, this.stage);
    const ownShare = coresUsedBy(running, situation) / capacity.cores;
    const isReached = running.length >= this.tasks;
    const rivalled = hasRivals(situation, capacity);
    const needless = isReached && (ownShare < IDLE_SHARE || rivalled);
    if (!Number.isNaN(ownShare)) this.needlessSinceMs = needless ? (this.needlessSinceMs ?? nowMs) : undefined;
    if (needless && nowMs - (this.needlessSinceMs ?? nowMs) >= LIFT_AFTER_MS) {
      this.proofMs *= 4;
      this.set(Infinity, rivalled ? 'other applications compete for the cores' : 'they no longer fill the cores');
      return;
    }
    // Cores that idle before the limit is first reached say nothing against it.
    if (isReached)
      this.review ??= { sinceMs: nowMs + (seesEachSecond ? 0 : READING_LAG_MS), busyShares: [], contentions: [] };
    const { review } = this;
    if (!review || nowMs < review.sinceMs) return;
    review.busyShares.push(capacity.busyShare);
    if (isReached) review.contentions.push(mean(running.map(({ contention }) => contention)));
    if (nowMs - review.sinceMs < REVIEW_MS) return;
    this.review = undefined;
    this.adjust(nowMs, capacity.cores, mean(review.busyShares), mean(review.contentions));
  }

  private adjust(nowMs: number, cores: number, busyShare: number, contention: number): void {
    const fillingTasks = Math.max(cores, Math.round(this.tasks / contention));
    if (busyShare < WELL_USED_SHARE) {
      this.raised = { times: this.raised.times + 1, standsUntilMs: nowMs + REVIEW_MS * 4 ** this.raised.times };
      this.set(
        Math.ceil(this.tasks / Math.max(busyShare, 0.5)),
        `the cores were only ${formatPercent(busyShare)} busy`,
      );
    } else if (fillingTasks < this.tasks && nowMs >= this.raised.standsUntilMs) {
      this.set(fillingTasks, `the cores are busy again, and ${this.tasks} had to wait for them`);
    }
  }

  private set(tasks: number, reason: string): void {
    this.tasks = tasks;
    this.hasBeenSet = true;
    this.saturatedSinceMs = this.needlessSinceMs = this.review = undefined;
    const { noun, plural } = this.stage;
    const change =
      tasks === Infinity
        ? `The limit on ${plural} at once is lifted`
        : `The aim is at most ${counted(tasks, noun)} at once`;
    this.explain({ rule: 'tasks-at-once', stage: this.stage, message: `${change}: ${reason}.` });
  }
}

/** Whether the job has a task on every core and none is free, so that a speculative attempt would only slow the one it copies. */
export function fillsCores(situation: Situation): boolean {
  const capacity = capacityOf(situation);
  const running = runningIn(situation);
  if (!capacity || running.length < capacity.cores) return false;
  return capacity.busyShare >= WELL_USED_SHARE || coresUsedBy(running, situation) >= SATURATED_SHARE * capacity.cores;
}
