import type { Field, TaskSettings } from '../../shared/catalogue.js';
import type { Random } from '../../shared/random.js';
import { maximum } from '../../shared/statistics.js';
import { type Attempt, ranAsOwn } from '../domain/attempt.js';
import { type JobProfile, perStage, type PerStage, type Stage } from '../domain/job.js';
import type { Lesson } from '../domain/lessons.js';
import type { JobPlan, StageLaunches } from '../domain/plan.js';
import { type ClusterTraits, type Explain, type Situation, upstreamOf } from '../domain/situation.js';
import { createAggressive } from './aggressive/aggressive.js';
import { planApplicationMaster } from './application-master.js';
import { addClaims, holdingOf, NO_CLAIM, NO_HOLDING } from './capacity.js';
import { archivesClasses } from './class-archive.js';
import { createConservative } from './conservative/conservative.js';
import { fillsCores } from './core-limit.js';
import { Deaths } from './deaths.js';
import { HotSpots } from './hot-spots.js';
import { jobNotes } from './job-notes.js';
import { typicalDurationMs } from './needs.js';
import type { RescueLimits } from './rescue.js';
import { Resizing } from './resizing.js';
import { lockedFields } from './safety.js';
import type { StageRules } from './stage-rules.js';
import { StageTuner } from './stage-tuner.js';
import type { OwnStrategy, Strategy, StrategyOptions } from './strategy.js';
import { type UserValues, userValuesFor } from './user-values.js';
import { SharedPacer } from './shared-pacer.js';

const NO_PLAN: Omit<JobPlan, 'followsClosely'> = {
  resizes: [],
  limits: [],
  abandonedAttemptIds: [],
  withholdsAsks: false,
  claim: NO_CLAIM,
  holding: NO_HOLDING,
  avoidedHosts: [],
  heartbeatMs: 0,
  wrapsTasks: false,
  sortsByPrefix: false,
  archivesClasses: false,
  holdsSpeculation: false,
  idleReleaseMs: 0,
};

export interface JobTunerOptions {
  job: JobProfile;
  cluster: ClusterTraits;
  rulesFor: (stage: Stage) => StageRules | OwnStrategy;
  /** By stage id. */
  lessons: Partial<Record<string, Lesson>>;
  userValuesOf: PerStage<UserValues>;
  rescueLimits: RescueLimits;
  random: Random;
  explain: Explain;
  /** Whether deaths ended this job's tuning under an earlier master or ApplicationMaster. */
  stoppedEarlier?: boolean;
  /** Whether it avoided a busy node under one. */
  avoidedEarlier?: boolean;
  fitElsewhere?: StrategyOptions['fitElsewhere'];
}

const QUICK_HEARTBEAT_MS = 200;
/** While tasks are held back, the next ask is only being looked out for. */
const WATCHFUL_HEARTBEAT_MS = 500;
/** Beside longer tasks, a second lost at each handover is not worth five times the calls to the ResourceManager. */
const SHORT_TASK_MS = 60_000;

/** Among more, quicker heartbeats would be a load on the ResourceManager, and others' tasks fill a core that idles. */
const MOST_APPLICATIONS_TO_QUICKEN = 50;

/** All tuning of one job. It does no I/O: situations in, plans and decisions out. */
export class JobTuner {
  readonly strategyOf: PerStage<Strategy>;
  private readonly tunerOf: PerStage<StageTuner>;
  private readonly sharedPacer?: SharedPacer;
  private readonly hotSpots: HotSpots;
  private readonly resizing: Resizing;
  private readonly deaths: Deaths;

  constructor(private readonly options: JobTunerOptions) {
    const { job, rulesFor, lessons, userValuesOf, rescueLimits, explain } = options;
    // A job that is only observed gets the conservative strategy's decisions as advice.
    const createStrategy = job.options.mode === 'aggressive' ? createAggressive : createConservative;
    this.strategyOf = perStage(job, (stage) => {
      const rules = rulesFor(stage);
      return 'createStrategy' in rules
        ? rules.createStrategy({ stage, lessons, explain })
        : createStrategy({ ...options, stage, rules, prior: lessons[stage.id] });
    });
    this.sharedPacer = job.sharedContainers && new SharedPacer(job, explain);
    this.tunerOf = perStage(
      job,
      (stage) =>
        new StageTuner({
          stage,
          rules: rulesFor(stage),
          strategy: this.strategyOf(stage),
          earlierPeakMb: (lessons[stage.id]?.needs.usual ?? lessons[stage.id]?.needs)?.peakRssMb,
          userValues: userValuesOf(stage),
          rescueLimits,
          explain,
        }),
    );
    this.hotSpots = new HotSpots(explain, options.avoidedEarlier);
    this.resizing = new Resizing(rescueLimits, explain);
    this.deaths = new Deaths(explain, options.stoppedEarlier ?? false);
    jobNotes(options).forEach(explain);
  }

  /** Why new tasks get the job's own settings after all. */
  get stoppedBecause(): string | undefined {
    return this.deaths.stoppedBecause;
  }

  plan(situation: Situation): JobPlan {
    const { job } = situation;
    if (job.watchOnlyBecause) {
      // Room for one task draws the strategy's reasons without starting a trial that could never run.
      const advice = job.stages.flatMap((stage) => this.strategyOf(stage).propose(withNothingWaiting(situation), 1));
      advice.flatMap(({ reasons = [] }) => reasons).forEach(this.options.explain);
      // An earlier master may have tuned it.
      return this.planForOurContainers(situation);
    }
    this.deaths.count(situation);
    const stopped = this.stoppedBecause !== undefined;
    const sharedPace = this.sharedPacer?.pace(situation);
    const plans = job.stages.map((stage) => this.tunerOf(stage).plan(situation, stopped, sharedPace));
    const paces = sharedPace ? [sharedPace] : plans;
    const claims = paces.map(({ claim }) => claim);
    const asking = plans.some(isAsking) || !situation.knowsHeadroom;
    const resizePlan = this.resizing.plan(situation, stopped ? 'growth' : 'all');
    // Avoiding a host would keep no task out of the containers that the job already has there.
    const avoidedHosts = job.sharedContainers ? [] : this.hotSpots.hostsToAvoid(situation, asking);
    return {
      launches: plans,
      claim: { ...claims.reduce((all, claim) => addClaims(all, claim)), jobs: maximum(claims.map(({ jobs }) => jobs)) },
      holding: holdingOf(situation, maximum(paces.map(({ untunedMb }) => untunedMb))),
      ...resizePlan,
      applicationMaster: stopped ? undefined : planApplicationMaster(situation, this.options.explain),
      // YARN makes no increase on a host that the job avoids.
      avoidedHosts: this.resizing.isGrowing ? [] : avoidedHosts,
      holdsSpeculation: fillsCores(situation),
      idleReleaseMs: this.sharedPacer?.idleReleaseMs(situation) ?? 0,
      heartbeatMs: this.heartbeatMs(situation, asking),
      followsClosely: this.followsClosely(situation),
      wrapsTasks: !stopped,
      sortsByPrefix: job.options.prefixSort,
      archivesClasses: !stopped && archivesClasses(situation),
    };
  }

  /** New tasks are left to Hadoop, but those that we changed earlier can still die, or need a larger container. */
  planWhilePaused(situation: Situation): JobPlan {
    this.deaths.count(situation);
    this.settle(situation);
    return this.planForOurContainers(situation);
  }

  /** Takes in the attempts that have ended, where no plan is wanted. */
  settle(situation: Situation): void {
    for (const stage of situation.job.stages) this.tunerOf(stage).settle(situation);
  }

  /** Values to change inside a running attempt, in the light of its latest report. */
  liveChangeFor(attempt: Attempt): Partial<TaskSettings> | undefined {
    const { job, rulesFor, userValuesOf, explain } = this.options;
    const change = job.watchOnlyBecause ? undefined : rulesFor(attempt.stage).liveChange?.(attempt, job);
    // A test run's tasks, its baseline included, must run with the values that they are testing.
    if (!change || job.options.mode === 'aggressive') return undefined;
    const locked = lockedFields(this.options, attempt.stage);
    const mayRisk = !this.stoppedBecause && attempt.choice?.forgivable === true && !ranAsOwn(attempt);
    for (const { field, canKill } of attempt.stage.parameters) if (canKill && !mayRisk) locked.add(field);
    const users = userValuesFor(userValuesOf(attempt.stage), attempt.taskId);
    if ((Object.keys(change.values) as Field[]).some((field) => locked.has(field) || field in users)) return undefined;
    explain({ rule: change.rule, stage: attempt.stage, message: change.message, evidence: { first: attempt.id } });
    return change.values;
  }

  private planForOurContainers(situation: Situation): JobPlan {
    this.hotSpots.avoidNone();
    return { ...NO_PLAN, ...this.resizing.plan(situation, 'ours'), followsClosely: this.followsClosely(situation) };
  }

  private followsClosely({ seesEachSecond }: Situation): boolean {
    return seesEachSecond || this.resizing.isGrowing;
  }

  private heartbeatMs(situation: Situation, asking: boolean): number {
    const { progress, job, nowMs, applications, knowsHeadroom } = situation;
    if (!knowsHeadroom) return QUICK_HEARTBEAT_MS;
    if (applications > MOST_APPLICATIONS_TO_QUICKEN) return 0;
    if (this.resizing.isGrowing) return QUICK_HEARTBEAT_MS;
    const taskMs = currentTaskMs(situation);
    const short = (Number.isNaN(taskMs) ? nowMs - job.startMs : taskMs) < SHORT_TASK_MS;
    const unstarted = progress.some(({ stage, latest }) => stage.awaitsCount === true || latest.size < stage.count);
    if (!short || !unstarted) return 0;
    const message = `While short tasks wait, the job is to ask YARN for containers as often as every ${QUICK_HEARTBEAT_MS} ms, so that cores do not idle between them.`;
    this.options.explain({ rule: 'heartbeat', message });
    return asking ? QUICK_HEARTBEAT_MS : WATCHFUL_HEARTBEAT_MS;
  }
}

const isAsking = ({ room, batches, retries }: StageLaunches) =>
  (room.now > 0 && batches.length > 0) || retries.some(({ choice }) => choice);

/** Of the last stage that has all its input and in which a task has ended; NaN before any has. */
function currentTaskMs(situation: Situation): number {
  const current = situation.progress.findLast(
    ({ stage, ended }) =>
      ended.length > 0 && upstreamOf(situation, stage).every((earlier) => earlier.completed >= earlier.stage.count),
  );
  return current ? typicalDurationMs(current) : Number.NaN;
}

function withNothingWaiting(situation: Situation): Situation {
  return { ...situation, progress: situation.progress.map((progress) => ({ ...progress, waiting: 0 })) };
}
