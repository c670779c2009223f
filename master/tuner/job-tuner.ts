import { type Field, parametersOf, type TaskSettings } from '../../shared/catalogue.js';
import { TASK_TYPES, type TaskType } from '../../shared/hadoop-ids.js';
import type { Random } from '../../shared/random.js';
import { ranAsOwn } from '../domain/attempts.js';
import type { Lesson } from '../domain/lessons.js';
import type { Batch, JobPlan } from '../domain/plan.js';
import type { Attempt, ClusterTraits, Explain, JobProfile, Situation } from '../domain/situation.js';
import { addClaims, NO_CLAIM } from './capacity.js';
import { archivesClasses } from './class-archive.js';
import { fillsCores } from './core-limit.js';
import { Deaths } from './deaths.js';
import { HotSpots } from './hot-spots.js';
import { jobNotes } from './job-notes.js';
import { LiveRules } from './live-rules.js';
import { typicalDurationMs } from './needs.js';
import { PhaseTuner } from './phase-tuner.js';
import type { RescueLimits } from './rescue.js';
import { Resizing } from './resizing.js';
import { lockedFields } from './safety.js';
import { STRATEGIES } from './strategies.js';
import type { Strategy, StrategyOptions } from './strategy.js';
import { type UserValues, userValuesFor } from './user-values.js';

const NO_PLAN: JobPlan = {
  resizes: [],
  limits: [],
  abandonedAttemptIds: [],
  withholdsAsks: false,
  claim: NO_CLAIM,
  avoidedHosts: [],
  heartbeatMs: 0,
  wrapsTasks: false,
  sortsByPrefix: false,
  archivesClasses: false,
  holdsSpeculation: false,
};

export interface JobTunerOptions {
  job: JobProfile;
  cluster: ClusterTraits;
  lessons: Partial<Record<TaskType, Lesson>>;
  userValues: UserValues;
  rescueLimits: RescueLimits;
  random: Random;
  explain: Explain;
  /** Whether deaths ended this job's tuning under an earlier master or ApplicationMaster. */
  stoppedEarlier?: boolean;
  fitElsewhere?: StrategyOptions['fitElsewhere'];
}

const STOCK_HEARTBEAT_MS = 1000;
const QUICK_HEARTBEAT_MS = 200;
/** While tasks are held back, the next ask is only being looked out for. */
const WATCHFUL_HEARTBEAT_MS = 500;
/** Beside longer tasks, a second lost at each handover is not worth five times the calls to the ResourceManager. */
const SHORT_TASK_MS = 60_000;

/** All tuning of one job. It does no I/O: situations in, plans and decisions out. */
export class JobTuner {
  readonly strategies: Record<TaskType, Strategy>;
  private readonly phases: Record<TaskType, PhaseTuner>;
  private readonly hotSpots: HotSpots;
  private readonly liveRules = new LiveRules();
  private readonly resizing: Resizing;
  private readonly deaths: Deaths;

  constructor(private readonly options: JobTunerOptions) {
    const { job, lessons, random, explain, fitElsewhere } = options;
    const strategy = (type: TaskType) =>
      STRATEGIES[job.options.mode]({ type, prior: lessons[type], random, explain, fitElsewhere });
    const phase = (type: TaskType) =>
      new PhaseTuner({
        ...options,
        type,
        strategy: this.strategies[type],
        earlierPeakMb: lessons[type]?.needs.peakRssMb,
      });
    this.strategies = { map: strategy('map'), reduce: strategy('reduce') };
    this.phases = { map: phase('map'), reduce: phase('reduce') };
    this.hotSpots = new HotSpots(explain);
    this.resizing = new Resizing(options.rescueLimits, explain);
    this.deaths = new Deaths(explain, options.stoppedEarlier ?? false);
    jobNotes(options).forEach(explain);
  }

  /** Why new tasks get the job's own settings after all. */
  get stoppedBecause(): string | undefined {
    return this.deaths.stoppedBecause;
  }

  /** `leastHeartbeatMs` is how often the master can afford to hear from each job. */
  plan(situation: Situation, leastHeartbeatMs = 0): JobPlan {
    const { job } = situation;
    if (job.watchOnlyBecause) {
      // Room for one task draws the strategy's reasons without starting a trial that could never run.
      const advice = TASK_TYPES.flatMap((type) => this.strategies[type].propose(withNothingWaiting(situation), 1));
      advice.flatMap(({ reasons = [] }) => reasons).forEach(this.options.explain);
      // An earlier master may have tuned it.
      return { ...NO_PLAN, ...this.resizing.plan(situation, 'ours') };
    }
    this.deaths.count(situation);
    const stopped = this.stoppedBecause !== undefined;
    const [map, reduce] = [this.phases.map.plan(situation, stopped), this.phases.reduce.plan(situation, stopped)];
    const launch = (type: TaskType, batches: Batch[]) => ({
      batches,
      liveChanges: !stopped && !job.tasks[type].runsOnceBecause,
    });
    const asking = map.batches.length + reduce.batches.length > 0 || !situation.knowsHeadroom;
    const resizePlan = this.resizing.plan(situation, stopped ? 'growth' : 'all');
    const avoidedHosts = this.hotSpots.hostsToAvoid(situation, asking);
    return {
      launches: { map: launch('map', map.batches), reduce: launch('reduce', reduce.batches) },
      claim: { ...addClaims(map.claim, reduce.claim), jobs: Math.max(map.claim.jobs, reduce.claim.jobs) },
      ...resizePlan,
      // YARN makes no increase on a host that the job avoids.
      avoidedHosts: this.resizing.isGrowing ? [] : avoidedHosts,
      holdsSpeculation: fillsCores(situation),
      heartbeatMs: this.heartbeatMs(situation, asking, leastHeartbeatMs),
      wrapsTasks: !stopped,
      sortsByPrefix: job.options.prefixSort,
      archivesClasses: !stopped && archivesClasses(situation),
    };
  }

  /** New tasks are left to Hadoop, but those that we changed earlier can still die, or need a larger container. */
  planWhilePaused(situation: Situation): JobPlan {
    this.deaths.count(situation);
    return { ...NO_PLAN, ...this.resizing.plan(situation, 'ours') };
  }

  /** Values to change inside a running attempt, in the light of its latest report. */
  liveChangeFor(attempt: Attempt): Partial<TaskSettings> | undefined {
    const { job, userValues, explain } = this.options;
    const change = job.watchOnlyBecause ? undefined : this.liveRules.changeFor(attempt, job);
    // A test run's tasks, its baseline included, must run with the values that they are testing.
    if (!change || job.options.mode === 'aggressive') return undefined;
    const locked = lockedFields(this.options, attempt.type);
    const mayRisk = !this.stoppedBecause && attempt.choice?.forgivable === true && !ranAsOwn(attempt);
    for (const { field, canKill } of parametersOf(attempt.type)) if (canKill && !mayRisk) locked.add(field);
    const users = userValuesFor(userValues, attempt.type, attempt.taskId);
    if ((Object.keys(change.values) as Field[]).some((field) => locked.has(field) || field in users)) return undefined;
    explain({ rule: change.rule, taskType: attempt.type, message: change.message, evidence: { first: attempt.id } });
    return change.values;
  }

  private heartbeatMs({ phases, job, nowMs }: Situation, asking: boolean, leastMs: number): number {
    if (leastMs >= STOCK_HEARTBEAT_MS) return 0;
    if (this.resizing.isGrowing) return Math.max(leastMs, QUICK_HEARTBEAT_MS);
    const phase =
      phases.map.completed < job.tasks.map.count || phases.reduce.ended.length === 0 ? phases.map : phases.reduce;
    const taskMs = typicalDurationMs(phase);
    const short = (Number.isNaN(taskMs) ? nowMs - job.startMs : taskMs) < SHORT_TASK_MS;
    const unstarted = TASK_TYPES.some((type) => phases[type].latest.size < job.tasks[type].count);
    if (!short || !unstarted) return 0;
    const message = `While short tasks wait, the job asks for containers as often as every ${QUICK_HEARTBEAT_MS} ms, so that cores do not idle between them.`;
    this.options.explain({ rule: 'heartbeat', message });
    return Math.max(leastMs, asking ? QUICK_HEARTBEAT_MS : WATCHFUL_HEARTBEAT_MS);
  }
}

function withNothingWaiting(situation: Situation): Situation {
  const { map, reduce } = situation.phases;
  return { ...situation, phases: { map: { ...map, waiting: 0 }, reduce: { ...reduce, waiting: 0 } } };
}
