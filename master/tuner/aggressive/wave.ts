import { changesFrom, differ } from '../../../shared/settings.js';
import type { Attempt, Proposal } from '../../domain/attempt.js';
import type { Stage } from '../../domain/job.js';
import type { Batch } from '../../domain/plan.js';
import { progressOf, type Situation, type StageProgress } from '../../domain/situation.js';
import { typicalDurationMs } from '../needs.js';
import { vetted } from '../safety.js';

/** With nothing running, trials wait this long for their containers. */
const CONTAINER_PATIENCE_MS = 30_000;
/** A straggler is waited for until it has taken this many typical tasks' time, and at least the second. */
const STRAGGLER_FACTOR = 5;
const LEAST_STRAGGLER_MS = 60_000;
/** Before any task has succeeded. Tasks that wait for their held siblings would otherwise never end. */
const FIRST_TASK_PATIENCE_MS = 3600_000;

export function unstartedTasks(situation: Situation, stage: Stage): number {
  const { latest, completed, starting } = progressOf(situation, stage);
  // A second ApplicationMaster takes over finished tasks, of which no attempt was seen.
  return Math.max(0, stage.count - Math.max(latest.size, completed) - starting.length);
}

/** Whether a task is under way that is worth waiting for. */
export function isBusy(progress: StageProgress): boolean {
  if (progress.starting.length + progress.retryingTaskIds.length > 0 || progress.awaitsLastReport) return true;
  const typicalMs = typicalDurationMs(progress);
  const patienceMs = Number.isNaN(typicalMs)
    ? FIRST_TASK_PATIENCE_MS
    : Math.max(LEAST_STRAGGLER_MS, STRAGGLER_FACTOR * typicalMs);
  return progress.running.some(({ durationMs }) => durationMs <= patienceMs);
}

/** False where the user's values, pacing or a live change got in between. */
export function ranAsAsked(attempt: Attempt, asked: Proposal): boolean {
  const { stage, choice, settings } = attempt;
  const reported = changesFrom(stage, asked.settings, settings);
  const inFile = stage.parameters.filter(({ carrier }) => carrier === 'file');
  return !differ(stage, asked.settings, choice?.settings ?? settings) && !inFile.some(({ field }) => field in reported);
}

/** Tasks that run together: one for each trial, and `ownTasks` more with the job's own settings. */
export class Wave {
  private readonly firstEnded: number;
  private readonly earlierIds: Set<string>;
  private activeMs: number;

  constructor(
    situation: Situation,
    private readonly stage: Stage,
    private readonly trials: readonly Proposal[],
    private readonly ownTasks: number,
  ) {
    const { ended, running } = progressOf(situation, stage);
    this.firstEnded = ended.length;
    this.earlierIds = new Set(running.map(({ id }) => id));
    this.activeMs = situation.nowMs;
  }

  attempts(situation: Situation): Attempt[] {
    const { ended, running } = progressOf(situation, this.stage);
    return [...ended.slice(this.firstEnded), ...running].filter(({ id }) => !this.earlierIds.has(id));
  }

  /** What has yet to get a container. It is asked for again in each plan, so pacing only delays it. */
  batches(situation: Situation, room: number): Batch<Proposal>[] {
    const { stage, trials, ownTasks } = this;
    // A task's later attempts are Hadoop's doing, and take no place in the wave.
    const firsts = new Map(
      this.attempts(situation)
        .toReversed()
        .map(({ taskId, choice }) => [taskId, choice]),
    );
    const begun = [...firsts.values(), ...progressOf(situation, stage).starting].map((choice) => choice?.label);
    const others = begun.filter((label) => !trials.some((trial) => trial.label === label)).length;
    const waiting = [
      // One that the safety gate would turn into the job's own settings could never be told from them.
      ...trials.filter((trial) => !begun.includes(trial.label) && vetted(situation, stage, trial)),
      ...Array.from({ length: Math.max(0, ownTasks - others) }, () => undefined),
    ];
    const places = Math.min(room, trials.length + ownTasks - begun.length);
    return waiting.slice(0, Math.max(0, places)).map((choice) => ({ choice, count: 1 }));
  }

  /** `starved`: containers did not come. The job's own size never starves, as Hadoop would wait for it too. */
  track(situation: Situation): 'open' | 'ended' | 'starved' {
    if (isBusy(progressOf(situation, this.stage))) {
      this.activeMs = situation.nowMs;
      return 'open';
    }
    const waiting = this.batches(situation, unstartedTasks(situation, this.stage));
    if (waiting.length === 0) return 'ended';
    const late = situation.nowMs - this.activeMs >= CONTAINER_PATIENCE_MS;
    return late && waiting.some(({ choice }) => choice) ? 'starved' : 'open';
  }
}
