import { isNodeFault } from '../../../shared/failure.js';
import { differ, formatChanges } from '../../../shared/settings.js';
import { maximum, median } from '../../../shared/statistics.js';
import { type Attempt, type Choice, ranAsOwn } from '../../domain/attempt.js';
import type { Preferences } from '../../domain/lessons.js';
import { progressOf, type Situation } from '../../domain/situation.js';
import { startedAlike } from '../class-archive.js';
import { gainOver } from '../comparison.js';
import { createCost } from '../cost.js';
import { recentlyEnded, recentSuccesses } from '../needs.js';
import { reachableMb } from '../safety.js';
import { FIRST_PREFERENCES } from '../sizing.js';
import type { Sizer } from '../stage-rules.js';
import type { StrategyOptions } from '../strategy.js';
import { experimentsUnder } from './experiments.js';
import { describeCosts, trialName } from './trial-words.js';

export interface Arm {
  label: string;
  preferences: Preferences;
  /** Only attempts that started from this moment on speak for it. */
  sinceMs: number;
}

/** Tasks that a challenger runs before it is judged, and as many again before it is promoted. */
const TRIAL_TASKS = 2;
const LEAST_GAIN = 0.03;
/** With fewer tasks left, a winner would have nothing to win on. */
const LEAST_WAITING_TASKS = 2 * TRIAL_TASKS + 1;

function isOf(arm: Arm, choice: Choice | undefined): boolean {
  return arm.preferences.untuned ? ranAsOwn({ choice }) : choice?.label === arm.label;
}

/** Hill climbing by the paper's rules: one challenger at a time, run beside the incumbent and never waited for. */
export class Ladder {
  incumbent: Arm;
  readonly exhausted: Set<string>;
  private challenger?: Arm & { rule: string; leading: boolean };
  private challenges = 0;

  constructor(private readonly options: StrategyOptions) {
    this.incumbent = { label: 'computed', preferences: options.prior?.preferences ?? FIRST_PREFERENCES, sinceMs: 0 };
    this.exhausted = new Set(options.prior?.exhausted);
  }

  /** Judges the challenger if enough of its tasks have ended, and else finds one. */
  advance(situation: Situation, sizer: Sizer): void {
    if (this.challenger && !this.canLaunch(situation, sizer, this.challenger.preferences)) {
      const message = `${trialName(this.challenger)} is dropped: its settings no longer fit the tasks, or the room that the job has.`;
      this.options.explain({ rule: this.challenger.rule, stage: this.options.stage, message });
      this.exhausted.add(this.challenger.rule);
      this.challenger = undefined;
    }
    if (this.challenger) this.judge(situation, sizer, this.challenger);
    if (!this.challenger && progressOf(situation, this.options.stage).waiting >= LEAST_WAITING_TASKS) {
      this.findChallenger(situation, sizer);
    }
  }

  /** The challenger's share of `room` tasks. The incumbent gets all the rest. */
  share(situation: Situation, room: number): [Arm, number][] {
    const { challenger, incumbent } = this;
    if (!challenger) return [[incumbent, Infinity]];
    const { running, starting } = progressOf(situation, this.options.stage);
    const fresh = running.filter((attempt) => attempt.startMs >= challenger.sinceMs).map((attempt) => attempt.choice);
    const begun = [...starting, ...fresh].filter((choice) => isOf(challenger, choice));
    const wanted = (challenger.leading ? 2 : 1) * TRIAL_TASKS - begun.length - this.costs(situation, challenger).length;
    const trials = Math.max(0, Math.min(room, wanted));
    return [
      [challenger, trials],
      [incumbent, Infinity],
    ];
  }

  private attemptsOf(situation: Situation, arm: Arm): Attempt[] {
    const progress = progressOf(situation, this.options.stage);
    const successes = arm.preferences.untuned ? progress.baseline : startedAlike(recentSuccesses(progress));
    return successes.filter((attempt) => isOf(arm, attempt.choice) && attempt.startMs >= arm.sinceMs);
  }

  private canLaunch(situation: Situation, sizer: Sizer, preferences: Preferences): boolean {
    const settings = sizer.settings(preferences);
    return (
      preferences.untuned ??
      (settings !== undefined && settings.containerMb <= reachableMb(situation, this.options.stage))
    );
  }

  /** The latest only, so that both arms are measured in the same period. */
  private costs(situation: Situation, arm: Arm): number[] {
    const cost = createCost(situation, this.options.stage);
    return this.attemptsOf(situation, arm)
      .slice(-4 * TRIAL_TASKS)
      .flatMap((attempt) => cost(attempt) ?? []);
  }

  private judge(situation: Situation, sizer: Sizer, challenger: NonNullable<Ladder['challenger']>): void {
    const { stage, explain } = this.options;
    const died = recentlyEnded(progressOf(situation, stage)).some(
      ({ diedUnderOurSettings, cause, choice }) =>
        diedUnderOurSettings && !isNodeFault(cause) && choice?.label === challenger.label,
    );
    const costs = this.costs(situation, challenger);
    const rivalCosts = this.costs(situation, this.incumbent);
    if (!died && (costs.length < TRIAL_TASKS || rivalCosts.length === 0)) return;
    const ratio = median(costs) / median(rivalCosts);
    challenger.leading = !died && ratio < 1 - LEAST_GAIN;
    if (challenger.leading && (costs.length < 2 * TRIAL_TASKS || rivalCosts.length < TRIAL_TASKS)) return;
    // What a smaller container saves is sure. A gain in time may be luck.
    const isProven = (gainOver(costs, rivalCosts)?.low ?? 0) > LEAST_GAIN;
    challenger.leading &&= isProven || this.savesMemory(sizer, challenger);

    const found = died
      ? 'a task died under it'
      : describeCosts(situation.job.options, this.incumbent, costs.length, ratio);
    const doubt = !died && !challenger.leading && ratio < 0.995 ? ', which is too small a gain to trust' : '';
    const outcome = `${trialName(challenger)} is ${challenger.leading ? 'kept' : 'dropped'}: ${found}${doubt}.`;
    const evidence = { trial: challenger.label, tasks: costs.length, ...(ratio > 0 && { costRatio: ratio }) };
    explain({ rule: challenger.rule, stage, message: outcome, evidence });
    if (challenger.leading) this.incumbent = challenger;
    else this.exhausted.add(challenger.rule);
    this.challenger = undefined;
  }

  private savesMemory(sizer: Sizer, challenger: Arm): boolean {
    const [trialMb = Infinity, rivalMb = 0] = [challenger, this.incumbent].map(
      ({ preferences }) => sizer.settings(preferences)?.containerMb,
    );
    return trialMb < rivalMb && sizer.situation.job.options.goal !== 'time';
  }

  private findChallenger(situation: Situation, sizer: Sizer): void {
    const { stage, explain } = this.options;
    const { preferences } = this.incumbent;
    const settings = sizer.settings(preferences);
    const costs = this.costs(situation, this.incumbent);
    if (!settings || costs.length === 0) return;
    const own: Arm = { label: '', sinceMs: 0, preferences: { ...preferences, untuned: true } };
    const incumbent = {
      sizing: sizer.sizing(preferences),
      settings,
      successes: this.attemptsOf(situation, this.incumbent),
      ownSuccesses: this.attemptsOf(situation, own),
      costAgainstOwn: costs.length >= TRIAL_TASKS ? median(costs) / median(this.costs(situation, own)) : Number.NaN,
      settingsUnder: (other: Preferences) => sizer.settings(other),
    };
    for (const experiment of experimentsUnder(sizer.rules).filter(({ rule }) => !this.exhausted.has(rule))) {
      const challenge = experiment.challenge(incumbent);
      if (!challenge) continue;
      const changed = sizer.settings(challenge.preferences);
      if (challenge.preferences.untuned || (changed && differ(stage, settings, changed))) {
        const { rule } = experiment;
        // By the ApplicationMaster's clock, which stamps the attempts.
        const progress = progressOf(situation, stage);
        const lastStartMs = maximum(
          [...progress.running, ...recentlyEnded(progress)].map((attempt) => attempt.startMs),
        );
        this.challenger = {
          label: `${rule}-${++this.challenges}`,
          preferences: challenge.preferences,
          rule,
          sinceMs: lastStartMs + 1,
          leading: false,
        };
        explain({
          rule,
          stage,
          message: `${challenge.preferences.untuned ? 'A trial' : trialName(this.challenger)} is to give ${TRIAL_TASKS} ${stage.plural} ${challenge.what}.`,
          evidence: { trial: this.challenger.label, ...(changed && formatChanges(stage, settings, changed)) },
        });
        return;
      }
      this.exhausted.add(experiment.rule);
    }
  }
}
