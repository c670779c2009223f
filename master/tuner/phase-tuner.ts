import type { TaskSettings } from '../../shared/catalogue.js';
import { parseTaskId, type TaskType } from '../../shared/hadoop-ids.js';
import { changesFrom } from '../../shared/settings.js';
import { maximum } from '../../shared/statistics.js';
import { ranAsOwn } from '../domain/attempts.js';
import type { Batch } from '../domain/plan.js';
import type { Choice, CoreClaim, Explain, Proposal, Situation } from '../domain/situation.js';
import { LargerAsks } from './larger-asks.js';
import { ownResized } from './own-resized.js';
import { type Pace, Pacer } from './pacer.js';
import { reducersShouldWait } from './reducer-timing.js';
import { type RescueLimits, rescueFor } from './rescue.js';
import { containerFor, keepsSizeBecause, ownContainerMb, peakChargedMb } from './reservation.js';
import { vetted } from './safety.js';
import type { Strategy } from './strategy.js';
import { leavesSizes, type UserValues, userValuesFor, withUserValues } from './user-values.js';

export interface PhaseTunerOptions {
  type: TaskType;
  strategy: Strategy;
  /** The most memory that a task held in the job's last run. */
  earlierPeakMb?: number;
  userValues: UserValues;
  rescueLimits: RescueLimits;
  explain: Explain;
}

/** Needs are computed from tasks that have ended, but one that is running may already have shown more. */
function withRoomForPeers(situation: Situation, type: TaskType, choice: Choice): Choice {
  const { cluster, phases } = situation;
  const usedMb = maximum(
    phases[type].running.flatMap((peer) => (peer.choice?.label === choice.label ? peakChargedMb(cluster, peer) : [])),
  );
  const { containerMb } = choice.settings;
  const roomyMb = Math.min(containerFor(cluster, usedMb), ownContainerMb(situation, type));
  return usedMb > containerMb && roomyMb > containerMb
    ? { ...choice, settings: { ...choice.settings, containerMb: roomyMb } }
    : choice;
}

/** Turns a strategy's wishes for one task type into what may start now: paced, vetted, and under the user's values. */
export class PhaseTuner {
  private readonly pacer: Pacer;
  private readonly largerAsks: LargerAsks;

  constructor(private readonly options: PhaseTunerOptions) {
    this.pacer = new Pacer(options.type, options.explain);
    this.largerAsks = new LargerAsks(options.type, options.explain);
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
    const { type, strategy, userValues, explain } = this.options;
    const ownMb = ownContainerMb(situation, type);
    // Memory that running containers have given back would let in more tasks of any size.
    const shrunk = situation.phases[type].running.some(({ settings }) => settings.containerMb < ownMb);
    let roomIfSmaller = pace.roomIfSmaller;

    return strategy.propose(situation, this.roomNow(situation, pace)).flatMap((batch): Batch[] => {
      const safe = stopped ? undefined : this.choiceFor(situation, batch.choice, pace);
      const smaller = shrunk || (safe !== undefined && safe.settings.containerMb < ownMb);
      const count = smaller ? Math.min(batch.count, roomIfSmaller) : batch.count;
      roomIfSmaller = Math.max(0, roomIfSmaller - count - (batch.taskIds?.length ?? 0));
      const choice = this.underUser(situation, safe, userValues.byType[type]);
      const asProposed =
        choice && batch.choice && Object.keys(changesFrom(type, batch.choice.settings, choice.settings)).length === 0;
      if (asProposed && (count > 0 || batch.taskIds)) batch.reasons?.forEach(explain);
      return [{ ...batch, count, choice }];
    });
  }

  private roomNow(situation: Situation, { room }: Pace): number {
    const { type, explain } = this.options;
    // The first sizes depend on the headroom, which is one heartbeat away.
    if (!situation.knowsHeadroom) return 0;
    if (type === 'map' || room === 0 || !reducersShouldWait(situation)) return room;
    const message = 'Reducers wait for the last maps: until then they would hold memory and have little to fetch.';
    explain({ rule: 'reducer-timing', taskType: type, message });
    return 0;
  }

  /** A test run compares its trials with tasks that have nothing of ours, not even a smaller container. */
  private choiceFor(situation: Situation, proposal: Proposal | undefined, { couldAllGrow }: Pace): Choice | undefined {
    const { type, earlierPeakMb } = this.options;
    const choice = proposal && vetted(situation, type, proposal);
    if (situation.job.options.mode === 'aggressive' && !situation.job.tasks[type].runsOnceBecause) return choice;
    if (choice) return withRoomForPeers(situation, type, choice);
    return keepsSizeBecause(situation, type)
      ? undefined
      : vetted(situation, type, ownResized(situation, type, couldAllGrow, earlierPeakMb));
  }

  /** Retries that need more than the job's own settings, and tasks for which the user has set values. */
  private namedTasks(situation: Situation, stopped: boolean): Batch[] {
    const { type, userValues, rescueLimits, explain, strategy } = this.options;
    const phase = situation.phases[type];
    const retries = phase.retryingTaskIds.flatMap((taskId): Batch[] => {
      const last = phase.latest.get(taskId);
      // After a death under changed settings, the user's included, the job's own come first.
      if (!last || last.state === 'forgiven') return [];
      const choice = rescueFor(situation, last, rescueLimits, explain);
      const kept =
        last.state === 'failed' ? choice : this.underUser(situation, choice, userValuesFor(userValues, type, taskId));
      return kept ? [{ choice: kept, count: 0, taskIds: [taskId] }] : [];
    });
    const chosen = [...userValues.byTask.keys()].filter(
      (taskId) => parseTaskId(taskId)?.type === type && !phase.latest.has(taskId),
    );
    if (chosen.length === 0 || (type === 'reduce' && reducersShouldWait(situation))) return retries;
    const best = stopped ? undefined : strategy.best(situation);
    const tuned = best && vetted(situation, type, { label: 'user', settings: best });
    const firsts = chosen.map((taskId) => ({
      choice: this.underUser(situation, tuned, userValuesFor(userValues, type, taskId)),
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
    const { job, cluster } = situation;
    const { own, runsOnceBecause } = job.tasks[this.options.type];
    const settings = withUserValues(choice?.settings ?? own, own, values, cluster.limits);
    const label = choice && !ranAsOwn({ choice }) ? choice.label : 'user';
    return { label, settings, forgivable: !runsOnceBecause, resizable: choice?.resizable && leavesSizes(values) };
  }
}
