import type { TaskSettings } from '../../shared/catalogue.js';
import { differ } from '../../shared/settings.js';
import { maximum } from '../../shared/statistics.js';
import { type Choice, type Proposal, ranAsOwn } from '../domain/attempt.js';
import type { Stage } from '../domain/job.js';
import type { Batch } from '../domain/plan.js';
import { type CoreClaim, type Explain, progressOf, type Situation } from '../domain/situation.js';
import { LargerAsks } from './larger-asks.js';
import { ownResized } from './own-resized.js';
import { type Pace, Pacer } from './pacer.js';
import { rescueFor, type RescueLimits } from './rescue.js';
import { containerFor, keepsSizeBecause, ownContainerMb, peakChargedMb } from './reservation.js';
import { vetted } from './safety.js';
import type { StageRules } from './stage-rules.js';
import type { Strategy } from './strategy.js';
import { leavesSizes, type UserValues, userValuesFor, withUserValues } from './user-values.js';

export interface StageTunerOptions {
  stage: Stage;
  rules: StageRules;
  strategy: Strategy;
  /** The most memory that a task held in the job's last run. */
  earlierPeakMb?: number;
  userValues: UserValues;
  rescueLimits: RescueLimits;
  explain: Explain;
}

/** Needs are computed from tasks that have ended, but one that is running may already have shown more. */
function withRoomForPeers(situation: Situation, stage: Stage, choice: Choice): Choice {
  const { cluster } = situation;
  const usedMb = maximum(
    progressOf(situation, stage).running.flatMap((peer) =>
      peer.choice?.label === choice.label ? peakChargedMb(cluster, peer) : [],
    ),
  );
  const { containerMb } = choice.settings;
  const roomyMb = Math.min(containerFor(cluster, usedMb), ownContainerMb(situation, stage));
  return usedMb > containerMb && roomyMb > containerMb
    ? { ...choice, settings: { ...choice.settings, containerMb: roomyMb } }
    : choice;
}

/** Turns a strategy's wishes for one stage into what may start now: paced, vetted, and under the user's values. */
export class StageTuner {
  private readonly pacer: Pacer;
  private readonly largerAsks: LargerAsks;

  constructor(private readonly options: StageTunerOptions) {
    this.pacer = new Pacer(options.stage, options.explain);
    this.largerAsks = new LargerAsks(options.stage, options.explain);
  }

  /** Once `stopped`, tasks get no settings but the user's and a rescue's. */
  plan(situation: Situation, stopped: boolean): { batches: Batch[]; claim: CoreClaim } {
    const pace = this.pacer.pace(situation);
    const named = this.namedTasks(situation, stopped);
    const namedIds = new Set(named.flatMap((batch) => batch.taskIds ?? []));
    const fresh = this.freshTasks(situation, pace, stopped).filter(
      (batch) => !batch.taskIds?.some((id) => namedIds.has(id)),
    );
    const batches = [...named, ...this.largerAsks.bounded(situation, fresh)];
    return { batches: batches.filter((batch) => batch.count > 0 || batch.taskIds), claim: pace.claim };
  }

  private freshTasks(situation: Situation, pace: Pace, stopped: boolean): Batch[] {
    const { stage, strategy, userValues, explain } = this.options;
    const proposed = strategy.propose(situation, this.roomNow(situation, pace));
    const safe = proposed.map((batch) => ({
      ...batch,
      choice: stopped ? undefined : this.choiceFor(situation, batch.choice, pace),
    }));
    const batches = this.paced(situation, safe, pace).map((batch) => ({
      ...batch,
      choice: this.underUser(situation, batch.choice, userValues.forAll),
    }));
    for (const [at, { choice, count, taskIds, reasons }] of batches.entries()) {
      const wish = proposed[at]?.choice;
      const asProposed = choice && wish && !differ(stage, wish.settings, choice.settings);
      if (asProposed && (count > 0 || taskIds)) reasons?.forEach(explain);
    }
    return batches;
  }

  /** Smaller containers must not let more tasks run at once than the pacer allows. */
  private paced(situation: Situation, batches: Batch[], { roomIfSmaller }: Pace): Batch[] {
    const { stage } = this.options;
    const isSmaller = ({ settings }: { settings: TaskSettings }) =>
      settings.containerMb < ownContainerMb(situation, stage);
    // Memory that running containers have given back would let in more tasks of any size.
    const shrunk = progressOf(situation, stage).running.some(isSmaller);
    let room = roomIfSmaller;
    return batches.map((batch) => {
      const count = shrunk || (batch.choice && isSmaller(batch.choice)) ? Math.min(batch.count, room) : batch.count;
      room = Math.max(0, room - count - (batch.taskIds?.length ?? 0));
      return { ...batch, count };
    });
  }

  private roomNow(situation: Situation, { room }: Pace): number {
    const { stage, rules, explain } = this.options;
    // The first sizes depend on the headroom, which is one heartbeat away.
    if (!situation.knowsHeadroom || room === 0) return 0;
    const reason = rules.waitsBecause?.(situation);
    if (reason) explain({ ...reason, stage });
    return reason ? 0 : room;
  }

  /** A test run compares its trials with tasks that have nothing of ours, not even a smaller container. */
  private choiceFor(situation: Situation, proposal: Proposal | undefined, { couldAllGrow }: Pace): Choice | undefined {
    const { stage, earlierPeakMb } = this.options;
    const choice = proposal && vetted(situation, stage, proposal);
    if (situation.job.options.mode === 'aggressive' && !stage.runsOnceBecause) return choice;
    if (choice) return withRoomForPeers(situation, stage, choice);
    return keepsSizeBecause(situation, stage)
      ? undefined
      : vetted(situation, stage, ownResized(situation, stage, couldAllGrow, earlierPeakMb));
  }

  /** Retries that need more than the job's own settings, and tasks for which the user has set values. */
  private namedTasks(situation: Situation, stopped: boolean): Batch[] {
    const { stage, rules, userValues, rescueLimits, explain, strategy } = this.options;
    const progress = progressOf(situation, stage);
    const retries = progress.retryingTaskIds.flatMap((taskId): Batch[] => {
      const last = progress.latest.get(taskId);
      // After a death under changed settings, the user's included, the job's own come first.
      if (!last || last.state === 'forgiven') return [];
      const choice = rescueFor(situation, last, rescueLimits, explain);
      const kept =
        last.state === 'failed' ? choice : this.underUser(situation, choice, userValuesFor(userValues, taskId));
      return kept ? [{ choice: kept, count: 0, taskIds: [taskId] }] : [];
    });
    const chosen = [...userValues.byTask.keys()].filter((taskId) => !progress.latest.has(taskId));
    if (chosen.length === 0 || rules.waitsBecause?.(situation)) return retries;
    const best = stopped ? undefined : strategy.best(situation);
    const tuned = best && vetted(situation, stage, { label: 'user', settings: best });
    const firsts = chosen.map((taskId) => ({
      choice: this.underUser(situation, tuned, userValuesFor(userValues, taskId)),
      count: 0,
      taskIds: [taskId],
    }));
    return [...retries, ...firsts];
  }

  private underUser(
    situation: Situation,
    choice: Choice | undefined,
    values: Partial<TaskSettings>,
  ): Choice | undefined {
    if (Object.keys(values).length === 0) return choice;
    const { cluster } = situation;
    const { stage } = this.options;
    const { own, runsOnceBecause } = stage;
    const settings = withUserValues(stage, choice?.settings ?? own, values, cluster.limits);
    const label = choice && !ranAsOwn({ choice }) ? choice.label : 'user';
    return {
      label,
      settings,
      forgivable: !runsOnceBecause,
      resizable: choice?.resizable && leavesSizes(stage, values),
    };
  }
}
