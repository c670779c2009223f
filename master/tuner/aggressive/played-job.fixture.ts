import type { Field, TaskSettings } from '../../../shared/catalogue.js';
import { JobReport, Receipt, TaskReport } from '../../../shared/generated/mronline/v1/hook.js';
import { Configuration } from '../../../shared/generated/mronline/v1/policy.js';
import { parseTaskId, type TaskType } from '../../../shared/mapreduce/ids.js';
import { createRandom, normal } from '../../../shared/random.js';
import { sum } from '../../../shared/statistics.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import { policyOf } from '../../configurator/policy.js';
import type { Attempt, Choice } from '../../domain/attempt.js';
import { type Cautions, type JobProfile, perStage } from '../../domain/job.js';
import type { Lesson } from '../../domain/lessons.js';
import { type ClusterTraits, type Decision, progressOf, type Situation } from '../../domain/situation.js';
import { ApplicationMaster, type Launch } from '../../engines/mapreduce/application-master.fixture.js';
import { MAPREDUCE } from '../../engines/mapreduce/engine.js';
import { jobProfile } from '../../engines/mapreduce/job-profile.js';
import { JobMonitor } from '../../monitor/job-monitor.js';
import { NodeTable } from '../../monitor/node-table.js';
import { NO_CLAIM, NO_HOLDING } from '../capacity.js';
import { JobTuner } from '../job-tuner.js';
import { noUserValues, type Values } from '../user-values.js';

export interface Script {
  maps?: number;
  reduces?: number;
  seed?: number;
  /** Of a task's time, as a standard deviation of its logarithm. */
  noise?: number;
  /** What each map reads and emits. */
  splitMb?: number;
  properties?: Record<string, string>;
  job?: Partial<JobProfile>;
  fixed?: Field[];
  cautions?: Partial<Cautions>;
  lessons?: Partial<Record<TaskType, Lesson>>;
  userValues?: Partial<Record<TaskType, Values>>;
  /** The true time of a task. */
  timeMs?: (settings: TaskSettings, attempt: Attempt) => number;
  /** Changes an attempt as it ends. */
  fate?: (attempt: Attempt) => Partial<Attempt> | undefined;
  granted?: (choice: Choice | undefined, nowMs: number) => boolean;
  restartAtMs?: number;
  /** Between two looks of the tuner. */
  stepMs?: number;
  /** No map ends before all have started. */
  barrier?: boolean;
}

const JOB_ID = 'job_1700000000000_0001';
const STEP_MS = 1000;
const CLUSTER_MB = 4096;
const MOST_STEPS = 5000;
const CLUSTER: ClusterTraits = {
  limits: { minimumMb: 64, stepMb: 64, maximumMb: CLUSTER_MB, maximumVcores: 4 },
  schedulesVcores: false,
  enforcesMemory: false,
  killsOneProcess: false,
  growsContainers: false,
  nodeMb: CLUSTER_MB,
};

function measurements(job: JobProfile, { stage: { type, count }, settings, durationMs }: Attempt): Partial<Attempt> {
  const inputBytes = job.inputBytes / count;
  const inputMb = inputBytes / BYTES_PER_MB;
  const records = 1000;
  const heldMb = type === 'map' ? settings.sortMb : settings.retainedInputPercent > 0 ? inputMb : 0;
  const fits = inputMb < settings.sortMb * settings.spillPercent;
  const rssMb = 100 + Math.min(settings.heapMb, heldMb + 120);
  return {
    confirmed: true,
    cpuMs: durationMs * 0.8,
    inputBytes,
    liveHeapMb: heldMb + 30,
    nonHeapMb: 100,
    committedHeapMb: settings.heapMb,
    peakRssMb: rssMb,
    meanRssMb: rssMb,
    outputBytes: inputBytes,
    outputRecords: records,
    shuffledRecords: records,
    spilledRecords: type === 'map' ? records * (fits ? 1 : 2) : heldMb > 0 ? 0 : records,
  };
}

export const indexOf = ({ taskId }: { taskId: string }) => parseTaskId(taskId)!.index;

/** A real monitor and tuner, with tasks whose times and fates are scripted. */
class PlayedJob extends ApplicationMaster {
  private readonly job: JobProfile;
  private readonly monitor: JobMonitor;
  private readonly random;
  private readonly choices = new Map<string, Choice>();
  private readonly needsMs = new Map<Launch, number>();
  private lastReport = JobReport.create();
  private readonly decisions: Decision[] = [];

  constructor(private readonly script: Script) {
    const { maps = 16, reduces = 1, splitMb = 60, seed = 1 } = script;
    const properties = { 'mronline.mode': 'aggressive', ...script.properties };
    const description = { properties, applicationMasterMb: 512 };
    super({ id: JOB_ID, maps, reduces, splitMb, ownMb: 1024, description }, { nowMs: 0 });
    this.random = createRandom(seed);
    this.job = { ...jobProfile(JOB_ID, this.description), ...script.job };
    for (const stage of this.job.stages) Object.assign(stage, { fixed: new Set(script.fixed) }, script.cautions);
    this.monitor = new JobMonitor({
      job: this.job,
      names: MAPREDUCE,
      cluster: CLUSTER,
      nodes: new NodeTable(),
      choiceOf: (id) => this.choices.get(id),
    });
  }

  play() {
    const { restartAtMs, stepMs = STEP_MS } = this.script;
    let tuner = this.newTuner();
    let situation = this.observe();
    for (let step = 0; this.finalState === ''; step++) {
      if (step > MOST_STEPS) throw new Error('The job stalled');
      if (this.clock.nowMs === restartAtMs) tuner = this.newTuner();
      this.follow(tuner, situation);
      this.clock.nowMs += stepMs;
      this.observe();
      for (const task of this.running) this.advance(task);
      situation = this.observe();
    }
    tuner.settle(situation);
    const resultOf = (type: TaskType) => this.resultOf(type, tuner, situation);
    return { situation, map: resultOf('map'), reduce: resultOf('reduce') };
  }

  protected grant(launch: Launch): Launch | undefined {
    const { granted = () => true } = this.script;
    const { containerMb, configurationId } = launch.report;
    const choice = this.choices.get(configurationId);
    return containerMb <= this.headroomMb && granted(choice, this.clock.nowMs) ? launch : undefined;
  }

  private get headroomMb() {
    return CLUSTER_MB - sum(this.running.map(({ report }) => report.containerMb));
  }

  private newTuner() {
    const { lessons = {}, userValues } = this.script;
    return new JobTuner({
      job: this.job,
      cluster: CLUSTER,
      random: this.random,
      lessons,
      rulesFor: MAPREDUCE.rulesFor,
      userValuesOf: perStage(this.job, ({ type }) => ({ ...noUserValues(), forAll: userValues?.[type] ?? {} })),
      rescueLimits: { containerMb: CLUSTER_MB, factor: 2 },
      explain: (decision) => this.decisions.push(decision),
    });
  }

  /** Tells the monitor the news. The script stands in for what agents and tasks would measure. */
  private observe(): Situation {
    const { job, monitor } = this;
    const report = (this.lastReport = this.nextReport({ clusterNodes: 2, headroomMb: this.headroomMb }));
    const ended = monitor.addJobReport(report);
    this.acknowledge(Receipt.create());
    const { nowMs } = this.clock;
    const moment = {
      nowMs,
      applicationMasterTimeMs: nowMs,
      othersClaim: NO_CLAIM,
      aheadInQueue: NO_HOLDING,
      seesEachSecond: true,
    };
    monitor.advanceTo(report, moment);
    const { count } = this.tasks.reduce;
    const partitionBytes = Array<number>(count).fill(job.largestSplitBytes / count);
    for (const { id, state } of ended)
      if (state === 'succeeded') monitor.addTaskReport(TaskReport.create({ attemptId: id, partitionBytes }));
    for (const attempt of this.running.map(this.attemptOf)) Object.assign(attempt, measurements(job, attempt));
    for (const attempt of ended) Object.assign(attempt, measurements(job, attempt), this.script.fate?.(attempt));
    return monitor.advanceTo(report, moment);
  }

  private readonly attemptOf = ({ report }: Launch) => this.monitor.attempts.get(report.attemptId)!;

  private follow(tuner: JobTuner, situation: Situation): void {
    const configurationOf = (_: unknown, choice: Choice) => {
      const id = String(this.choices.size);
      this.choices.set(id, choice);
      return Configuration.create({ id, containerMb: choice.settings.containerMb });
    };
    const taskIdOf = (attemptId: string) => MAPREDUCE.taskOfAttempt(this.job, attemptId)?.taskId;
    this.policy = policyOf(tuner.plan(situation), { report: this.lastReport, configurationOf, taskIdOf });
    this.followPolicy();
  }

  private advance(task: Launch): void {
    const { noise = 0.03, timeMs = () => 10_000, fate, barrier } = this.script;
    const attempt = this.attemptOf(task);
    if (!this.needsMs.has(task))
      this.needsMs.set(task, timeMs(attempt.settings, attempt) * Math.exp(noise * normal(this.random)));
    const finishMs = attempt.startMs + this.needsMs.get(task)!;
    if (this.clock.nowMs < finishMs || (barrier && this.tasks.map.fresh.size > 0)) return;
    const { state = 'succeeded' } = fate?.(attempt) ?? {};
    const forgiven = state === 'forgiven';
    this.end(task, {
      state: forgiven ? 'KILLED' : state.toUpperCase(),
      forgiven,
      diedUnderOurSettings: forgiven,
      finishMs,
    });
  }

  private resultOf(type: TaskType, tuner: JobTuner, situation: Situation) {
    const strategy = tuner.strategyOf(progressOf(situation, { id: type }).stage);
    const decisions = this.decisions.filter(({ stage }) => stage?.type === type);
    return {
      attempts: this.launched.filter((task) => task.type === type).map(this.attemptOf),
      best: strategy.best(situation),
      progress: strategy.progress?.(situation),
      // As the store would give it back.
      lesson: (JSON.parse(JSON.stringify([strategy.lesson(situation)])) as (Lesson | null)[])[0] ?? undefined,
      said: (rule: string) => decisions.filter((one) => one.rule.startsWith(rule)).map(({ message }) => message),
    };
  }
}

/** Plays Hadoop against a real tuner, a second at a time, until the job ends. Throws if it never does. */
export const playJob = (script: Script = {}) => new PlayedJob(script).play();
