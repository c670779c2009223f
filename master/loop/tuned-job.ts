import type { Logger } from 'pino';
import { messageOf } from '../../shared/errors.js';
import type { JobDescription, JobReport, TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import { createRandom } from '../../shared/random.js';
import { capitalized } from '../../shared/text.js';
import { type Addressee, JobConfigurator } from '../configurator/job-configurator.js';
import { USUAL_TERMS } from '../configurator/policy.js';
import type { Deliver, TaskFiles } from '../configurator/task-files.js';
import type { Attempt } from '../domain/attempt.js';
import { type JobProfile, perStage, type PerStage } from '../domain/job.js';
import { killerIn } from '../domain/killer.js';
import type { JobPlan } from '../domain/plan.js';
import { type Explain, progressOf, runningIn, type Situation } from '../domain/situation.js';
import { END_STATES, type JobState, type JobSummary } from '../domain/views.js';
import type { Engine } from '../engines/engine.js';
import {
  addSeenEnforcement,
  clusterTraits,
  type Enforcement,
  type NodeSite,
  surpriseIn,
} from '../monitor/cluster-traits.js';
import type { ContainerUsage } from '../monitor/container-usage.js';
import { JobMonitor, noteChildren } from '../monitor/job-monitor.js';
import type { NodeTable } from '../monitor/node-table.js';
import type { Fate } from '../domain/fate.js';
import type { WatchList } from '../monitor/watch-list.js';
import type { JobStore } from '../store/job-store.js';
import type { KnowledgeStore } from '../store/knowledge-store.js';
import type { MemoryKills } from '../store/memory-kills.js';
import type { StoreHealth } from '../store/store-health.js';
import type { ScopedValues, UserValueStore } from '../store/user-value-store.js';
import { TUNING_STOPPED } from '../tuner/deaths.js';
import { NEWS_INTERVAL_MS } from '../tuner/holds.js';
import { HOT_SPOT } from '../tuner/hot-spots.js';
import { RUNS_ONCE, runsOnceNote } from '../tuner/job-notes.js';
import { JobTuner } from '../tuner/job-tuner.js';
import type { RescueLimits } from '../tuner/rescue.js';
import { FIRST_RESULTS } from '../tuner/stage-tuner.js';
import { noUserValues, type UserValues } from '../tuner/user-values.js';
import type { Commits, Unsaved } from './commits.js';
import type { Control } from './control/control.js';
import { describePause } from './control/describe.js';
import { leftOutBecause } from './control/rollout.js';
import type { CoreClaims } from './core-claims.js';
import type { Fitter } from './fitter.js';
import { JobRecord } from './job-record.js';
import { RememberedJob } from './knowledge/remembered-job.js';
import { missedTasks } from './parameters/parameter-rules.js';
import type { StepTimes } from './step-times.js';

/** What all jobs share. */
export interface JobServices {
  control: Control;
  nodes: NodeTable;
  watchList: WatchList;
  files: TaskFiles;
  deliver: Deliver;
  store: JobStore;
  commits: Commits;
  times: StepTimes;
  storeHealth: StoreHealth;
  knowledge: KnowledgeStore;
  memoryKills: MemoryKills;
  userValueStore: UserValueStore;
  rescueLimits: RescueLimits;
  /** The ResourceManager's scheduler settings; undefined until they have been read. */
  clusterProperties: () => Record<string, string> | undefined;
  /** Absent when the master has no ResourceManager to ask. */
  fateOf?: (jobId: string) => Promise<Fate>;
  /** How the NodeManagers are set up, as far as they have been read. */
  nodeSites?: () => readonly NodeSite[];
  now: () => number;
  log: Logger;
}

/** What the running jobs have in common. */
export interface Commons {
  fitter: Fitter;
  claims: CoreClaims;
  /** The jobs that are due a pass, though they have not reported. */
  changed: Set<TunedJob>;
  /** Whether slow work for one job would hold up another. */
  isShared: () => boolean;
}

/** From a dead ApplicationMaster's last report until YARN has ended the job or started the next one. */
const KILLED_WITHIN_MS = 10_000;

/** One running job's loop: monitor, tuner, configurator, store. */
export class TunedJob {
  readonly job: JobProfile;
  readonly monitor: JobMonitor;
  readonly tuner: JobTuner;
  readonly userValuesOf: PerStage<UserValues>;
  state: JobState = 'RUNNING';
  /** Whether the last write to the store succeeded. */
  saved = true;
  /** As of the last pass. */
  situation: Situation;
  private readonly siteEnforcement: Enforcement;
  private readonly record: JobRecord;
  private readonly configurator: JobConfigurator;
  private readonly remembered?: RememberedJob;
  private readonly seenProblems = new Set<string>();
  /** By the master's clock. */
  private reportCameMs: number;
  /** The ApplicationMaster's clock at the last pass. */
  private applicationMasterTimeMs: number;
  private prolongedMs = 0;
  private wasPaused: boolean;
  private markedHarmed = false;

  constructor(
    private readonly services: JobServices & Commons,
    readonly engine: Engine,
    public lastReport: JobReport,
    description: JobDescription,
  ) {
    const { nodes, store, rescueLimits, clusterProperties, now } = services;
    const cluster = clusterTraits(clusterProperties() ?? description.properties, description, services.nodeSites?.());
    const job = engine.describe(lastReport.jobId, description, cluster.limits);
    this.job = job;
    this.reportCameMs = now();
    this.applicationMasterTimeMs = lastReport.timeMs;
    this.userValuesOf = perStage(job, noUserValues);
    job.watchOnlyBecause ??= leftOutBecause(services.control.state.rollout, job);
    this.siteEnforcement = { ...cluster };
    addSeenEnforcement(cluster, services.memoryKills, now());
    this.record = new JobRecord(job, engine, store);
    this.wasPaused = this.record.hasDecided('paused');
    if (job.options.useKnowledge && job.options.mode !== 'off') {
      const options = { ...services, job, cluster, explain: this.explain };
      this.remembered = this.guarded('recalling earlier runs', () => new RememberedJob(options, lastReport));
    }
    for (const stage of job.stages) {
      if (this.record.hasDecided(RUNS_ONCE, stage) && !stage.runsOnceBecause) noteChildren(job, stage);
    }
    this.configurator = new JobConfigurator({
      ...services,
      job,
      names: engine,
      cluster,
      known: store.configurations(job.id),
      onNew: (named) => this.record.addConfiguration(named),
    });
    this.monitor = new JobMonitor({
      job,
      names: engine,
      cluster,
      nodes,
      choiceOf: (id) => this.configurator.configurations.choiceOf(id),
    });
    this.situation = this.observe();
    const { userValuesOf, explain } = this;
    this.tuner = new JobTuner({
      job,
      cluster,
      rulesFor: engine.rulesFor,
      lessons: this.remembered?.lessons ?? {},
      userValuesOf,
      rescueLimits,
      explain,
      stoppedEarlier: this.record.hasDecided(TUNING_STOPPED),
      avoidedEarlier: this.record.hasDecided(HOT_SPOT),
      random: createRandom(job.startMs),
      fitElsewhere: (request) =>
        services.isShared() ? services.fitter.fit(request, () => services.changed.add(this)) : undefined,
    });
    this.takeUserValues(new Map([...(this.remembered?.pins ?? []), ...services.userValueStore.load(job.id)]));
  }

  readonly explain: Explain = (decision) => this.record.addDecision(decision, this.services.now());

  takeReport(report: JobReport, sender: Addressee): void {
    this.configurator.addressee = sender;
    this.reportCameMs = this.services.now();
    this.pass(report);
  }

  /** For news from anywhere but the ApplicationMaster. One whose lease has run out would follow no policy. */
  replan(): void {
    if (this.state === 'RUNNING' && this.services.now() - this.reportCameMs < USUAL_TERMS.leaseMs) this.pass();
  }

  /**
   * A hook cannot report while its call to the ResourceManager hangs, and a held task that had no news would go on and be
   * killed. Where the hook's agent is away instead, it grows the containers unseen, so their holds must lapse.
   */
  prolongHolds(nowMs: number): void {
    const { nodes } = this.services;
    const isSilent = nowMs - this.reportCameMs >= USUAL_TERMS.leaseMs;
    if (!isSilent || nowMs - this.prolongedMs < NEWS_INTERVAL_MS) return;
    if (!nodes.isReporting(this.configurator.addressee.node, nowMs)) return;
    this.prolongedMs = nowMs;
    for (const attempt of runningIn(this.situation))
      if (attempt.choice?.resizable && nodes.usageOf(attempt.containerId)?.stopped)
        this.configurator.repeatLimit(attempt);
  }

  containerEnded(usage: ContainerUsage): void {
    const attempt = this.monitor.addLastUsage(usage);
    if (attempt) this.storeAgain(attempt);
  }

  taskReport(report: TaskReport): void {
    const attempt = this.monitor.addTaskReport(report);
    if (!attempt) return;
    const hasBuffers = attempt.stage.inputs.length + attempt.stage.outputs.length > 0;
    if (hasBuffers && report.liveChangesOffReason !== '') {
      const message = `The buffers of running tasks are left as they are: ${report.liveChangesOffReason.slice(0, 200).replace(/\.$/, '')}.`;
      this.explain({ rule: 'live-changes-off', stage: attempt.stage, message });
    }
    if (report.sortBuffer?.sortsByPrefix) {
      const message = `${capitalized(attempt.stage.plural)} sort by the first bytes of their keys where those differ. The order is the same.`;
      this.explain({ rule: 'prefix-sort', stage: attempt.stage, message });
    }
    if (report.usesClassArchive) {
      const message = "Tasks start from an archive of the classes that their node's first task loaded.";
      this.explain({ rule: 'class-archive', message });
    }
    const { succeeded, running } = progressOf(this.situation, attempt.stage);
    const isAwaited = succeeded <= FIRST_RESULTS || running.length === 0;
    if (!report.interim && isAwaited) this.services.changed.add(this);
    if (attempt.state !== 'running') {
      this.storeAgain(attempt);
      return;
    }
    if (this.services.control.pause || !report.interim) return;
    const values = this.guarded('tuning', () => this.tuner.liveChangeFor(attempt));
    // The attempt's settings follow only once the task reports that it runs with them.
    if (values) this.configurator.changeLive(attempt, values);
  }

  /** Values that have been checked and stored. */
  takeUserValues(scopes: ScopedValues): void {
    const { job, engine, userValuesOf } = this;
    for (const [scope, values] of scopes) {
      const [attempt, task] = [engine.taskOfAttempt(job, scope), engine.taskOf(job, scope)];
      if (attempt) this.configurator.changeLive({ id: scope, stage: attempt.stage, sampledBy: '' }, values);
      else if (task && Object.keys(values).length > 0) userValuesOf(task.stage).byTask.set(scope, values);
      else if (task) userValuesOf(task.stage).byTask.delete(scope);
      else if (job.stages.some(({ id }) => id === scope)) userValuesOf({ id: scope }).forAll = values;
    }
  }

  /** YARN kills an ApplicationMaster's tasks with it. After a longer silence they may have ended in any way. */
  loseApplicationMaster(goneByMs = Infinity): void {
    const killed = goneByMs - this.lastReport.timeMs <= KILLED_WITHIN_MS;
    this.record.countEnded(this.situation, Infinity);
    this.record.addLastHeard(this.situation, killed ? 'killed' : 'running');
    this.flush();
  }

  /** Writes all that has happened so far, at once and on this thread: for the rare moments when it must be readable. */
  flush(): void {
    this.saved = false;
    this.guarded('saving', () => {
      this.services.commits.finishWriting();
      const { record, situation } = this;
      const settings = record.settings(situation, this.state, this.tuner.strategyOf);
      const { rows, settle } = record.takeUnsaved(situation, { summary: this.summary(), settings });
      try {
        this.services.times.time('store', () => this.services.store.write([rows]));
      } catch (caught) {
        settle(caught);
        throw caught;
      }
      this.saved = true;
    });
  }

  takeUnsaved(): Unsaved | undefined {
    const { record, situation } = this;
    const totalsDue = record.areTotalsDue(situation);
    if (!totalsDue && !record.hasNews) return undefined;
    const totals = () => ({
      summary: this.summary(),
      settings: record.recentSettings(situation, this.tuner.strategyOf),
    });
    const taken = this.guarded('saving', () => record.takeUnsaved(situation, totalsDue ? totals() : undefined));
    return (
      taken && {
        rows: taken.rows,
        settle: (failure) => {
          taken.settle(failure);
          this.saved = failure === undefined;
          if (failure !== undefined) this.noteFault('saving', failure);
        },
      }
    );
  }

  /** One tuning pass. Without a plan, the policy leaves new tasks to Hadoop. */
  private pass(report?: JobReport): void {
    const { times, changed, commits } = this.services;
    changed.delete(this);
    const ended = times.time('monitor', () => this.runMonitor(report));
    const plan = this.guarded('tuning', () => times.time('tuner', () => this.runTuner()));
    this.guarded('tuning', () => times.time('configurator', () => this.runConfigurator(plan)));
    this.explainMissedUserValues();
    this.learn(ended);
    if (this.state === 'RUNNING') commits.add(this);
    else this.flush();
  }

  /** Brings `situation` and the record up to date, and returns the attempts that have just ended. */
  private runMonitor(report?: JobReport): Attempt[] {
    const ended = report ? this.takeAttempts(report) : [];
    this.situation = this.observe();
    this.takeSurprises(report?.attempts ?? [], ended);
    this.state = END_STATES.find((state) => state === this.lastReport.finalState) ?? 'RUNNING';
    const running = this.state === 'RUNNING';
    this.record.countEnded(this.situation, running ? this.applicationMasterTimeMs : Infinity);
    if (running) this.record.addStarted(this.situation);
    else this.record.addLastHeard(this.situation, 'killed');
    return ended;
  }

  private takeAttempts(report: JobReport): Attempt[] {
    this.noteGivingUp(report);
    this.record.idle = report.idle;
    const { applicationMasterSize: size, timeMs } = report;
    this.record.resizedApplicationMaster = size && { ...size, atMs: timeMs };
    const ended = this.monitor.addJobReport(report);
    for (const attempt of ended) {
      this.guarded('saving', () => this.record.addEnded(attempt));
      this.configurator.endAttempt(attempt);
      this.guarded('counting failures', () => this.services.control.attemptEnded(this.job.id, attempt));
    }
    this.lastReport = { ...report, attempts: [], description: undefined };
    return ended;
  }

  private observe(): Situation {
    const { claims, watchList, now } = this.services;
    const nowMs = now();
    this.applicationMasterTimeMs = this.lastReport.timeMs + nowMs - this.reportCameMs;
    return this.monitor.advanceTo(this.lastReport, {
      nowMs,
      applicationMasterTimeMs: this.applicationMasterTimeMs,
      othersClaim: claims.ofOthers(this.job.id),
      aheadInQueue: claims.aheadOf(this.job),
      seesEachSecond: watchList.hasAll,
    });
  }

  private storeAgain(attempt: Attempt): void {
    this.guarded('saving', () => this.record.addEnded(attempt));
    this.services.commits.add(this);
  }

  /** The hook follows no policy from then on, so the job can only be watched. */
  private noteGivingUp({ gaveUpBecause }: JobReport): void {
    if (!gaveUpBecause || this.job.watchOnlyBecause) return;
    this.job.watchOnlyBecause = gaveUpBecause.slice(0, 200);
    const message = `Nothing is changed from here on: ${this.job.watchOnlyBecause}.`;
    this.explain({ rule: 'hook-gave-up', message });
  }

  private runTuner(): JobPlan | undefined {
    if (this.state !== 'RUNNING') {
      this.tuner.settle(this.situation);
      this.services.claims.forget(this.job.id);
      return undefined;
    }
    const { control, claims } = this.services;
    const { pause } = control;
    if (pause && !this.job.watchOnlyBecause) {
      this.wasPaused = true;
      this.explain({ rule: 'paused', message: `New tasks get the job's own settings: ${describePause(pause)}.` });
    } else if (!pause && this.wasPaused) {
      this.explain({ rule: 'paused', message: 'Tuning has been resumed.' });
    }
    this.record.wasTuned ||= !pause && !this.job.watchOnlyBecause;
    const plan = pause ? this.tuner.planWhilePaused(this.situation) : this.tuner.plan(this.situation);
    claims.set(this.job, plan);
    return plan;
  }

  private runConfigurator(plan: JobPlan | undefined): void {
    if (this.state === 'RUNNING') this.configurator.send(plan, this.lastReport, this.monitor.attempts);
  }

  private explainMissedUserValues(): void {
    for (const progress of this.situation.progress) {
      const userValues = this.userValuesOf(progress.stage);
      if (userValues.byTask.size > 0) missedTasks(progress, userValues).forEach(this.explain);
    }
  }

  /** What later runs of the job should know: a death at once, and the lessons at its end. */
  private learn(ended: readonly Attempt[]): void {
    if (ended.length > 0 || this.state !== 'RUNNING') this.guarded('saving', () => this.markHarm());
    if (this.state !== 'RUNNING') this.guarded('learning', () => this.remember());
  }

  /** What the job's attempts show that neither its description nor the site files did. */
  private takeSurprises(attempts: JobReport['attempts'], ended: readonly Attempt[]): void {
    const { job, cluster, nowMs } = this.situation;
    const { memoryKills } = this.services;
    for (const { diagnostics } of attempts) {
      const kind = surpriseIn(diagnostics, this.siteEnforcement);
      if (kind) this.guarded('saving', () => memoryKills.add(kind, nowMs));
    }
    addSeenEnforcement(cluster, memoryKills, nowMs);
    for (const { stage, hasChildProcesses } of [...runningIn(this.situation), ...ended]) {
      if (!hasChildProcesses || stage.startsChildren) continue;
      noteChildren(job, stage);
      const note = runsOnceNote(stage);
      if (note) this.explain(note);
    }
  }

  /** Marked at the death and cleared at a good end, so that it holds even if no master sees the job fail. */
  private markHarm(): void {
    const running = this.state === 'RUNNING';
    if (running && this.markedHarmed) return;
    const harmed = (running || this.state === 'FAILED') && this.record.harm !== undefined;
    if (harmed || !running) this.services.knowledge.markHarmed(this.job.id, harmed);
    this.markedHarmed = harmed;
  }

  private summary(): JobSummary {
    const durationMs = Math.max(0, this.applicationMasterTimeMs - this.record.startMs);
    const leftAloneBecause =
      this.job.watchOnlyBecause ?? this.tuner.stoppedBecause ?? (this.wasPaused ? 'tuning was paused' : undefined);
    return {
      ...this.record.summary(this.situation, this.state, durationMs, leftAloneBecause),
      killedBy: this.state === 'KILLED' ? killerIn(this.lastReport.killNotice) : undefined,
      recurringId: this.remembered?.id,
    };
  }

  private remember(): void {
    this.remembered?.end({
      situation: this.situation,
      summary: this.summary(),
      totals: this.record.runTotals,
      strategyOf: this.tuner.strategyOf,
      lastReport: this.lastReport,
      steered:
        this.wasPaused ||
        this.lastReport.gaveUpBecause !== undefined ||
        this.record.startMs < this.job.startMs ||
        this.services.userValueStore.load(this.job.id).size > 0,
    });
  }

  /** A fault of ours, or a full disk, leaves the job to Hadoop for this pass and is logged once. */
  private guarded<Result>(activity: string, action: () => Result): Result | undefined {
    try {
      return action();
    } catch (caught) {
      this.noteFault(activity, caught);
      return undefined;
    }
  }

  private noteFault(activity: string, caught: unknown): void {
    this.services.storeHealth.notice(caught);
    const message = `The master failed at ${activity} (${messageOf(caught)}); the job goes on.`;
    if (!this.seenProblems.has(message)) this.services.log.error({ jobId: this.job.id, err: caught }, message);
    this.seenProblems.add(message);
    this.explain({ rule: `fault:${activity}`, message });
  }
}
