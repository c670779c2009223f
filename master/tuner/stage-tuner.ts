import type { TaskSettings } from '../../shared/catalogue.js';
import { differ } from '../../shared/settings.js';
import { maximum } from '../../shared/statistics.js';
import { type Attempt, type Choice, type Proposal, ranAsOwn } from '../domain/attempt.js';
import type { Stage } from '../domain/job.js';
import type { Batch, Room, StageLaunches } from '../domain/plan.js';
import { type Explain, progressOf, type Situation } from '../domain/situation.js';
import { LargerAsks } from './larger-asks.js';
import { latestPeers, ownResized } from './own-resized.js';
import { type Pace, Pacer } from './pacer.js';
import { rescueFor, type RescueLimits } from './rescue.js';
import { containerFor, keepsSizeBecause, ownContainerMb, peakChargedMb } from './reservation.js';
import { vetted } from './safety.js';
import type { StageRules } from './stage-rules.js';
import { StartedSettings } from './started-settings.js';
import type { Strategy } from './strategy.js';
import { leavesSizes, type UserValues, userValuesFor, type Values, withUserValues } from './user-values.js';
import { likelyMb } from './usual.js';

export interface StageTunerOptions {
  stage: Stage;
  rules: Pick<StageRules, 'waitsBecause'>;
  strategy: Strategy;
  /** The memory that a task usually held at its peak in the job's last run. */
  earlierPeakMb?: number;
  userValues: UserValues;
  rescueLimits: RescueLimits;
  explain: Explain;
}

/** A stage's sizes rest on its first tasks, so the news of these does not wait. */
export const FIRST_RESULTS = 8;

/** Settings that rest on this many tasks are chosen again only after a death, a change by the user, or this long. */
const SETTLED = { successes: 32, standsMs: 15_000 };

/** Needs are computed from tasks that have ended, but those that are running may already have shown more. */
function withRoomForPeers(situation: Situation, stage: Stage, choice: Choice): Choice {
  const { cluster } = situation;
  const progress = progressOf(situation, stage);
  const peaksMb = (attempts: readonly Attempt[]) =>
    attempts.filter((peer) => peer.choice?.label === choice.label).map((peer) => peakChargedMb(cluster, peer));
  const runningMb = peaksMb(progress.running);
  const usedMb = Math.min(
    maximum(runningMb),
    likelyMb(cluster, [...runningMb, ...peaksMb(latestPeers(progress, false))]),
  );
  const { containerMb } = choice.settings;
  const roomyMb = Math.min(containerFor(cluster, usedMb), ownContainerMb(situation, stage));
  return usedMb > containerMb && roomyMb > containerMb
    ? { ...choice, settings: { ...choice.settings, containerMb: roomyMb } }
    : choice;
}

/** Turns a strategy's wishes for one stage into a plan: paced, vetted, and under the user's values. */
export class StageTuner {
  private readonly pacer: Pacer;
  private readonly largerAsks: LargerAsks;
  private readonly started: StartedSettings;
  private standing?: { batches: Batch[]; untilMs: number; ended: number; userValues: Values; stopped: boolean };

  constructor(private readonly options: StageTunerOptions) {
    this.pacer = new Pacer(options.stage, options.explain);
    this.largerAsks = new LargerAsks(options.stage, options.explain);
    this.started = new StartedSettings(options.stage, options.explain);
  }

  /** For a pass that wants no plan. */
  settle(situation: Situation): void {
    this.started.tellWhatStarted(situation);
    this.options.strategy.settle?.(situation);
  }

  /** Once `stopped`, tasks get no settings but the user's and a rescue's. */
  plan(situation: Situation, stopped: boolean, sharedPace?: Pace): StageLaunches & Pick<Pace, 'claim' | 'untunedMb'> {
    const { stage } = this.options;
    const { waiting, running, succeeded } = progressOf(situation, stage);
    this.started.tellWhatStarted(situation);
    const pace = sharedPace ?? this.pacer.pace(situation);
    const retries = this.retries(situation);
    const named = this.usersTasks(situation, stopped);
    const namedIds = new Set(named.flatMap((batch) => batch.taskIds ?? []));
    const fresh = this.freshTasks(situation, pace, stopped).filter(
      (batch) => !batch.taskIds?.some((id) => namedIds.has(id)),
    );
    const batches = [...named, ...this.largerAsks.bounded(situation, fresh)].filter(
      (batch) => batch.count > 0 || batch.taskIds,
    );
    const awaitsEnds = succeeded < FIRST_RESULTS;
    const isTestRun = situation.job.options.mode === 'aggressive';
    return {
      stage,
      room: this.roomFor(situation, batches, pace),
      batches,
      retries,
      liveChanges: !stopped && !stage.runsOnceBecause,
      awaitsEnds,
      // What a job's last tasks report after its end is not recorded.
      awaitsTaskReports: awaitsEnds || isTestRun || (stage.outputs.length === 0 && waiting <= running.length),
      rescues: this.options.rescueLimits.factor > 1 && !stage.runsOnceBecause && !stage.fixed.has('heapMb'),
      claim: pace.claim,
      untunedMb: pace.untunedMb,
    };
  }

  private freshTasks(situation: Situation, pace: Pace, stopped: boolean): Batch[] {
    const { stage, userValues } = this.options;
    const { nowMs, seesEachSecond } = situation;
    const { ended, succeeded } = progressOf(situation, stage);
    const { standing } = this;
    const free = this.freeToStart(situation);
    const isSame =
      standing?.userValues === userValues.forAll && standing.stopped === stopped && nowMs < standing.untilMs;
    if (isSame && free > 0 && ended.slice(standing.ended).every(({ state }) => state === 'succeeded'))
      return standing.batches;

    const batches = this.choose(situation, pace, stopped, free);
    // Trials and named tasks are counted, so they are chosen afresh in each pass.
    const stands =
      !seesEachSecond && succeeded >= SETTLED.successes && batches.length === 1 && batches[0]?.count === Infinity;
    const untilMs = nowMs + SETTLED.standsMs;
    this.standing = stands
      ? { batches, untilMs, ended: ended.length, userValues: userValues.forAll, stopped }
      : undefined;
    return batches;
  }

  private choose(situation: Situation, pace: Pace, stopped: boolean, free: number): Batch[] {
    const { stage, strategy, userValues, explain } = this.options;
    const proposed = strategy.propose(situation, free);
    const batches = proposed.map((batch) => {
      const safe = stopped ? undefined : this.choiceFor(situation, batch.choice, pace);
      return { ...batch, choice: this.underUser(situation, safe, userValues.forAll) };
    });
    for (const [at, { choice, count, taskIds, reasons = [] }] of batches.entries()) {
      const wish = proposed[at]?.choice;
      const asProposed = choice && wish && !differ(stage, wish.settings, choice.settings);
      if (!asProposed) continue;
      // Those for a named task are worded as a plan.
      if (taskIds) reasons.forEach(explain);
      else if (count > 0) this.started.noteReasons(choice, reasons);
    }
    return batches;
  }

  /** Smaller containers must not let more tasks run at once than the pacer allows. */
  private roomFor(situation: Situation, batches: readonly Batch[], { room, roomIfSmaller }: Pace): Room {
    const { stage } = this.options;
    const isSmaller = ({ settings }: { settings: TaskSettings }) =>
      settings.containerMb < ownContainerMb(situation, stage);
    // Memory that running containers have given back would let in more tasks of any size.
    const shrunk = situation.returnedByApplicationMasterMb > 0 || progressOf(situation, stage).running.some(isSmaller);
    return shrunk || batches.some(({ choice }) => choice && isSmaller(choice)) ? roomIfSmaller : room;
  }

  private freeToStart(situation: Situation): number {
    const { stage, rules, explain } = this.options;
    const { waiting } = progressOf(situation, stage);
    // The first sizes depend on the headroom, which is one heartbeat away.
    if (!situation.knowsHeadroom || waiting === 0) return 0;
    const reason = rules.waitsBecause?.(situation);
    if (reason) explain({ ...reason, stage });
    return reason ? 0 : waiting;
  }

  /** A test run compares its trials with tasks that have nothing of ours, not even a smaller container. */
  private choiceFor(situation: Situation, proposal: Proposal | undefined, { couldAllGrow }: Pace): Choice | undefined {
    const { stage, earlierPeakMb } = this.options;
    const mayStartSmall = couldAllGrow || proposal?.guessedMb === undefined;
    const { containerMb } = stage.own;
    const sized =
      proposal && (mayStartSmall ? proposal : { ...proposal, settings: { ...proposal.settings, containerMb } });
    const choice = sized && vetted(situation, stage, sized);
    if (situation.job.options.mode === 'aggressive' && !stage.runsOnceBecause) return choice;
    if (choice) return withRoomForPeers(situation, stage, choice);
    return keepsSizeBecause(situation, stage)
      ? undefined
      : vetted(situation, stage, ownResized(situation, stage, couldAllGrow, earlierPeakMb));
  }

  /** Every retry that waits: with more than the job's own settings if it needs that, or with the user's values. */
  private retries(situation: Situation): Batch[] {
    const { stage, userValues, rescueLimits, explain } = this.options;
    const { retryingTaskIds, latest } = progressOf(situation, stage);
    const choiceFor = (taskId: string) => {
      const last = latest.get(taskId);
      // After a death under changed settings, the user's included, the job's own come first.
      if (!last || last.state === 'forgiven') return undefined;
      const choice = rescueFor(situation, last, rescueLimits, explain);
      return last.state === 'failed' ? choice : this.underUser(situation, choice, userValuesFor(userValues, taskId));
    };
    return retryingTaskIds.map((taskId) => ({ choice: choiceFor(taskId), count: 0, taskIds: [taskId] }));
  }

  /** Tasks yet to start for which the user has set values. */
  private usersTasks(situation: Situation, stopped: boolean): Batch[] {
    const { stage, rules, userValues, strategy } = this.options;
    const chosen = [...userValues.byTask.keys()].filter((taskId) => !progressOf(situation, stage).latest.has(taskId));
    if (chosen.length === 0 || rules.waitsBecause?.(situation)) return [];
    const best = stopped ? undefined : strategy.best(situation);
    const tuned = best && vetted(situation, stage, { label: 'user', settings: best });
    return chosen.map((taskId) => ({
      choice: this.underUser(situation, tuned, userValuesFor(userValues, taskId)),
      count: 0,
      taskIds: [taskId],
    }));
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
      amendedByUser: label !== 'user',
      settings,
      forgivable: !runsOnceBecause,
      resizable: choice?.resizable && leavesSizes(stage, values),
    };
  }
}
