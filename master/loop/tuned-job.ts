import type { Logger } from 'pino';
import type { TaskSettings } from '../../shared/catalogue.js';
import { messageOf } from '../../shared/errors.js';
import {
  type HeartbeatRequest,
  HeartbeatResponse,
  type JobDescription,
  type ReportTaskRequest,
} from '../../shared/generated/mronline/v1/hook.js';
import { createRandom } from '../../shared/random.js';
import { capitalized } from '../../shared/text.js';
import { Configurations, fileProperties, limitFileOf, type PlanResponse } from '../configurator/configurations.js';
import type { TaskFiles } from '../configurator/task-files.js';
import type { Attempt } from '../domain/attempt.js';
import { isSource, type JobProfile, perStage, type PerStage } from '../domain/job.js';
import type { JobPlan } from '../domain/plan.js';
import { type Explain, runningIn, type Situation } from '../domain/situation.js';
import { END_STATES, type JobState, type JobSummary } from '../domain/views.js';
import type { Engine } from '../engines/engine.js';
import {
  addSeenEnforcement,
  clusterTraits,
  type Enforcement,
  type NodeSite,
  surpriseIn,
} from '../monitor/cluster-traits.js';
import { JobMonitor, noteChildren } from '../monitor/job-monitor.js';
import type { NodeTable } from '../monitor/node-table.js';
import type { Fate } from '../monitor/resource-manager.js';
import type { JobStore } from '../store/job-store.js';
import type { KnowledgeStore } from '../store/knowledge-store.js';
import type { MemoryKills } from '../store/memory-kills.js';
import type { StoreHealth } from '../store/store-health.js';
import type { ScopedValues, UserValueStore } from '../store/user-value-store.js';
import { TUNING_STOPPED } from '../tuner/deaths.js';
import { RUNS_ONCE, runsOnceNote } from '../tuner/job-notes.js';
import { JobTuner } from '../tuner/job-tuner.js';
import type { RescueLimits } from '../tuner/rescue.js';
import { noUserValues, type UserValues } from '../tuner/user-values.js';
import type { Control } from './control/control.js';
import { describePause } from './control/describe.js';
import { leftOutBecause } from './control/rollout.js';
import { CoreClaims } from './core-claims.js';
import type { Fitter } from './fitter.js';
import { JobRecord } from './job-record.js';
import { RememberedJob } from './knowledge/remembered-job.js';
import { missedTasks } from './parameters/parameter-rules.js';
import type { Throttle } from './throttle.js';

/** What all jobs share. */
export interface JobServices {
  control: Control;
  nodes: NodeTable;
  files: TaskFiles;
  store: JobStore;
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
  throttle: Throttle;
  fitter: Fitter;
  claims: CoreClaims;
}

const ENOUGH_TASKS = 16;
/** From a dead ApplicationMaster's last heartbeat until YARN has ended the job or started the next one. */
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
  /** As of the last heartbeat. */
  situation: Situation;
  private readonly siteEnforcement: Enforcement;
  private readonly record: JobRecord;
  private readonly configurations: Configurations;
  private readonly remembered?: RememberedJob;
  private readonly seenProblems = new Set<string>();
  private wasPaused = false;
  private markedHarmed = false;

  constructor(
    private readonly services: JobServices & Commons,
    readonly engine: Engine,
    public lastHeartbeat: HeartbeatRequest,
    description: JobDescription,
  ) {
    const { nodes, files, store, rescueLimits, clusterProperties, now } = services;
    const job = engine.describe(lastHeartbeat.jobId, description);
    this.job = job;
    this.userValuesOf = perStage(job, noUserValues);
    job.watchOnlyBecause ??= leftOutBecause(services.control.state.rollout, job);
    const cluster = clusterTraits(clusterProperties() ?? description.properties, description, services.nodeSites?.());
    this.siteEnforcement = { ...cluster };
    addSeenEnforcement(cluster, services.memoryKills, now());
    this.record = new JobRecord(job, engine, store);
    if (job.options.useKnowledge && job.options.mode !== 'off') {
      const options = { ...services, job, cluster, explain: this.explain };
      this.remembered = this.guarded('recalling earlier runs', () => new RememberedJob(options, lastHeartbeat));
    }
    for (const stage of job.stages) {
      if (this.record.hasDecided(RUNS_ONCE, stage) && !stage.runsOnceBecause) noteChildren(job, stage);
    }
    files.startJob(job.id);
    this.configurations = new Configurations({
      job,
      cluster,
      files,
      known: store.configurations(job.id),
      onNew: (named) => this.record.addConfiguration(named),
    });
    this.monitor = new JobMonitor({
      job,
      names: engine,
      cluster,
      nodes,
      choiceOf: (id) => this.configurations.choiceOf(id),
    });
    this.situation = this.monitor.situation(lastHeartbeat, now(), services.claims.ofOthers(job.id));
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
      random: createRandom(job.startMs),
      fitElsewhere: (request) => (services.throttle.shared ? services.fitter.fit(request) : undefined),
    });
    this.takeUserValues(new Map([...(this.remembered?.pins ?? []), ...services.userValueStore.load(job.id)]));
  }

  readonly explain: Explain = (decision) => this.record.addDecision(decision, this.services.now());

  /** One tuning pass. Without a plan, the answer leaves new tasks to Hadoop. */
  heartbeat(request: HeartbeatRequest): HeartbeatResponse {
    const { throttle } = this.services;
    const ended = this.runMonitor(request);
    this.recordProgress(request);
    const plan = this.guarded('tuning', () => this.runTuner());
    const response = plan && this.guarded('tuning', () => this.runConfigurator(plan));
    this.explainMissedUserValues();
    this.learn(ended);
    this.flush(throttle.totalsRestMs);
    return {
      ...(response ?? HeartbeatResponse.create()),
      reportRestMs: this.restsFromLaunch ? throttle.reportRestMs : 0,
    };
  }

  taskReport(report: ReportTaskRequest): void {
    const attempt = this.monitor.addTaskReport(report);
    if (!attempt) return;
    if (report.liveChangesOffReason !== '') {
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
    if (attempt.state !== 'running') {
      this.record.addEnded(attempt);
      return;
    }
    if (this.services.control.pause || this.services.throttle.liveChangesLeft <= 0) return;
    const values = this.guarded('tuning', () => this.tuner.liveChangeFor(attempt));
    if (!values) return;
    this.services.throttle.liveChangesLeft--;
    this.changeLive(attempt, values);
  }

  /** The attempt's settings follow only once the task reports that it runs with them. */
  changeLive(attempt: Attempt, values: Partial<TaskSettings>): void {
    this.services.files.write(this.job.id, attempt.id, fileProperties(attempt.stage, values));
  }

  /** Values that have been checked and stored. */
  takeUserValues(scopes: ScopedValues): void {
    const { job, engine, userValuesOf } = this;
    for (const [scope, values] of scopes) {
      const [attempt, task] = [engine.taskOfAttempt(job, scope), engine.taskOf(job, scope)];
      if (attempt) this.services.files.write(job.id, scope, fileProperties(attempt.stage, values));
      else if (task && Object.keys(values).length > 0) userValuesOf(task.stage).byTask.set(scope, values);
      else if (task) userValuesOf(task.stage).byTask.delete(scope);
      else if (job.stages.some(({ id }) => id === scope)) userValuesOf({ id: scope }).forAll = values;
    }
  }

  /** YARN kills an ApplicationMaster's tasks with it. After a longer silence they may have ended in any way. */
  loseApplicationMaster(goneByMs = Infinity): void {
    const killed = goneByMs - this.lastHeartbeat.timeMs <= KILLED_WITHIN_MS;
    this.record.addLastHeard(this.situation, killed ? 'killed' : 'running');
    this.flush();
  }

  /** Writes what has happened so far to the store. */
  flush(totalsRestMs = 0): void {
    const due = this.record.due(this.situation.nowMs, this.state, totalsRestMs);
    if (!due) return;
    this.saved = false;
    this.guarded('saving', () => {
      if (due === 'news') this.record.saveNews();
      else this.record.save(this.situation, this.summary(), this.tuner.strategyOf);
      this.saved = true;
    });
  }

  /** Brings `situation` up to date, and returns the attempts that have just ended. */
  private runMonitor(request: HeartbeatRequest): Attempt[] {
    const { files, control, claims, now } = this.services;
    this.noteGivingUp(request);
    const ended = this.monitor.addHeartbeat(request);
    for (const attempt of ended) {
      this.guarded('saving', () => this.record.addEnded(attempt));
      files.retire(this.job.id, attempt.id);
      files.retire(this.job.id, limitFileOf(attempt.id));
      this.guarded('counting failures', () => control.attemptEnded(this.job.id, attempt));
    }
    this.lastHeartbeat = { ...request, attempts: [], description: undefined };
    this.situation = this.monitor.situation(request, now(), claims.ofOthers(this.job.id));
    this.takeSurprises(request, ended);
    return ended;
  }

  /** The hook follows no plan from then on, so the job can only be watched. */
  private noteGivingUp({ gaveUpBecause }: HeartbeatRequest): void {
    if (!gaveUpBecause || this.job.watchOnlyBecause) return;
    this.job.watchOnlyBecause = gaveUpBecause.slice(0, 200);
    const message = `Nothing is changed from here on: ${this.job.watchOnlyBecause}. What follows is advice.`;
    this.explain({ rule: 'hook-gave-up', message });
  }

  private recordProgress({ finalState }: HeartbeatRequest): void {
    this.record.countEnded(this.situation);
    this.state = END_STATES.find((state) => state === finalState) ?? 'RUNNING';
    if (this.state === 'RUNNING') this.record.addStarted(this.situation);
    else this.record.addLastHeard(this.situation, 'killed');
  }

  private runTuner(): Omit<JobPlan, 'claim'> | undefined {
    if (this.state !== 'RUNNING') {
      this.tuner.settle(this.situation);
      return undefined;
    }
    const { control, claims, throttle } = this.services;
    const { pause } = control;
    if (pause && !this.job.watchOnlyBecause) {
      this.wasPaused = true;
      this.explain({ rule: 'paused', message: `New tasks get the job's own settings: ${describePause(pause)}.` });
    } else if (this.wasPaused) {
      this.explain({ rule: 'paused', message: 'Tuning has been resumed.' });
    }
    const { claim, ...plan } = pause
      ? this.tuner.planWhilePaused(this.situation)
      : this.tuner.plan(this.situation, throttle.leastHeartbeatMs);
    claims.set(this.job.id, claim);
    return plan;
  }

  private runConfigurator(plan: Omit<JobPlan, 'claim'>): PlanResponse {
    return this.configurations.response(plan, this.situation.nowMs);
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

  /** A task that rests from its launch is known by its last report alone, which can come late or be lost. */
  private get restsFromLaunch(): boolean {
    const measured = this.situation.progress.some(
      ({ stage, completed }) => isSource(stage) && completed >= ENOUGH_TASKS,
    );
    return measured && this.job.options.mode !== 'aggressive' && this.services.throttle.skipsFirstReports;
  }

  /** What the job's attempts show that neither its description nor the site files did. */
  private takeSurprises({ attempts }: HeartbeatRequest, ended: readonly Attempt[]): void {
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
    const durationMs = Math.max(0, this.lastHeartbeat.timeMs - this.record.startMs);
    const leftAloneBecause =
      this.job.watchOnlyBecause ?? this.tuner.stoppedBecause ?? (this.wasPaused ? 'tuning was paused' : undefined);
    return {
      ...this.record.summary(this.situation, this.state, durationMs, leftAloneBecause),
      recurringId: this.remembered?.id,
    };
  }

  private remember(): void {
    this.remembered?.end({
      situation: this.situation,
      summary: this.summary(),
      totals: this.record.runTotals,
      strategyOf: this.tuner.strategyOf,
      heartbeat: this.lastHeartbeat,
      steered:
        this.wasPaused ||
        this.lastHeartbeat.gaveUpBecause !== undefined ||
        this.record.startMs < this.job.startMs ||
        this.services.userValueStore.load(this.job.id).size > 0,
    });
  }

  /** A fault of ours, or a full disk, leaves the job to Hadoop for this heartbeat and is logged once. */
  private guarded<Result>(activity: string, action: () => Result): Result | undefined {
    try {
      return action();
    } catch (caught) {
      this.services.storeHealth.notice(caught);
      const message = `The master failed at ${activity} (${messageOf(caught)}); the job goes on.`;
      if (!this.seenProblems.has(message))
        this.services.log.error({ jobId: this.lastHeartbeat.jobId, err: caught }, message);
      this.seenProblems.add(message);
      this.explain({ rule: `fault:${activity}`, message });
      return undefined;
    }
  }
}
