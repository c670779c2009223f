import { DEFAULT_SETTINGS, type TaskSettings } from '../../../shared/catalogue.js';
import {
  AttemptReport,
  type JobDescription,
  JobReport,
  type Receipt,
} from '../../../shared/generated/mronline/v1/hook.js';
import { type Configuration, Policy, type Slot } from '../../../shared/generated/mronline/v1/policy.js';
import { readJvmOptions } from '../../../shared/jvm-options.js';
import { parseTaskId, TASK_TYPES, taskIdOf, type TaskType } from '../../../shared/mapreduce/ids.js';
import { KINDS } from '../../../shared/parameters.js';
import { readSettings } from '../../../shared/settings.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import { describeJob, type Shape } from './job.fixture.js';

const MOST_ATTEMPTS = 4;
export const MOST_SUCCESSES_PER_REPORT = 1000;
const MOST_COUNTED_LABELS = 64;

export interface Submission extends Required<Shape> {
  id: string;
  description: Partial<JobDescription>;
  /** 1 for a job's first ApplicationMaster. */
  applicationAttempt?: number;
  /** Reducers are asked for once this many maps have completed. */
  slowStartMaps?: number;
  /** Of `splitMb`, for each map. */
  splitShare?: (index: number) => number;
}

export interface Launch {
  type: TaskType;
  index: number;
  /** 0 for a task's first. */
  attempt: number;
  configuration?: Configuration;
  report: AttemptReport;
}

function tasksOf(count: number) {
  const fresh = new Set(Array(count).keys());
  /** The number of each waiting task's next attempt, by its index. */
  const retrying = new Map<number, number>();
  return {
    count,
    fresh,
    retrying,
    succeeded: 0,
    failedForGood: 0,
    granted: 0,
    grantedByLabel: new Map<string, number>(),
  };
}

/** Hadoop's ApplicationMaster with the hook in it. A subclass plays YARN and the tasks, and carries reports and policies. */
export abstract class ApplicationMaster<Task extends Launch = Launch> {
  readonly launched: Task[] = [];
  running: Task[] = [];
  policy = Policy.create();
  finalState = '';
  protected readonly tasks;
  protected readonly description: JobDescription;
  protected sequence = 0;
  protected descriptionWanted = false;
  private unacknowledged = new Set<AttemptReport>();
  /** The attempts of the last report that have not changed since. */
  private sent = new Set<AttemptReport>();

  constructor(
    private readonly submission: Submission,
    readonly clock: { nowMs: number },
  ) {
    this.tasks = { map: tasksOf(submission.maps), reduce: tasksOf(submission.reduces) };
    this.description = describeJob(submission, { startMs: clock.nowMs, ...submission.description });
  }

  /** Starts the task and names its node, or gives nothing where YARN has no container for it. */
  protected abstract grant(launch: Launch): Task | undefined;

  launchByPolicy(type: TaskType): void {
    const tasks = this.askedFor(type);
    const { fresh, retrying, grantedByLabel } = tasks;
    const launch = (index: number, slot?: Slot) => {
      const task = this.grant(this.launchOf(type, index, slot?.configuration));
      return task && this.start(task);
    };
    const stage = this.policy.stages.find(({ stageId }) => stageId === type);
    if (!stage) {
      for (const index of [...retrying.keys()]) launch(index);
      for (const index of fresh) if (!launch(index)) break;
      return;
    }
    const { slots, atOnce = Infinity, grantedUpTo } = stage;
    const active = this.running.filter((task) => task.type === type).length;
    let room = Math.max(atOnce - active, grantedUpTo - tasks.granted);
    for (const index of [...retrying.keys()]) {
      // One that the master has yet to hear of waits for the next policy.
      const slot = slots.find(({ retryIds }) => retryIds.includes(this.attemptIdOf(type, index)));
      if (slot) launch(index, slot);
    }
    const named = new Map(slots.flatMap((slot) => slot.taskIds.map((id) => [parseTaskId(id)!.index, slot] as const)));
    for (const [index, slot] of named) if (fresh.has(index) && room-- > 0) launch(index, slot);
    for (const slot of slots) {
      const { label, quota = Infinity } = slot;
      for (const index of fresh) {
        const granted = grantedByLabel.get(label) ?? 0;
        if (named.has(index)) continue;
        if (granted >= quota || room-- <= 0 || !launch(index, slot)) break;
        grantedByLabel.delete(label);
        grantedByLabel.set(label, granted + 1);
        if (grantedByLabel.size > MOST_COUNTED_LABELS) grantedByLabel.delete(grantedByLabel.keys().next().value!);
      }
    }
  }

  /** Takes back a map's success, as Hadoop does when its output cannot be fetched. */
  loseOutput(index: number): void {
    const task = this.launched.findLast((one) => one.type === 'map' && one.index === index)!;
    this.tasks.map.succeeded--;
    this.end(task, { state: 'FAILED', diagnostics: 'Too many fetch failures', finishMs: task.report.finishMs });
  }

  /** `fields` are what it knows of the cluster and of its own JVM. */
  protected nextReport(fields: Partial<JobReport>): JobReport {
    if (Object.values(this.tasks).every(({ succeeded, count }) => succeeded === count)) this.finalState = 'SUCCEEDED';
    const reports = [...this.unacknowledged];
    // Older successes wait, but for the last report, which has no next one.
    let waiting = this.finalState ? 0 : reports.filter(isSuccess).length - MOST_SUCCESSES_PER_REPORT;
    this.sent = new Set(reports.filter((report) => !isSuccess(report) || waiting-- <= 0));
    return JobReport.create({
      jobId: this.submission.id,
      engine: 'mapreduce',
      sequence: ++this.sequence,
      timeMs: this.clock.nowMs,
      finalState: this.finalState,
      applicationMasterContainerId: this.containerId(1),
      demands: TASK_TYPES.map((type) => this.demandFor(type)),
      attempts: [...this.sent],
      description: this.descriptionWanted ? this.description : undefined,
      ...fields,
    });
  }

  /** Takes the receipt for the last report. */
  protected acknowledge({ descriptionWanted }: Receipt): void {
    this.descriptionWanted = descriptionWanted !== undefined;
    if (descriptionWanted) this.unacknowledged = new Set(this.launched.map(({ report }) => report));
    else for (const report of this.sent) this.unacknowledged.delete(report);
  }

  protected get hasUnreportedAttempts(): boolean {
    return this.unacknowledged.size > 0;
  }

  protected followPolicy(): void {
    if (!this.policy.withholdsAsks) for (const type of TASK_TYPES) this.launchByPolicy(type);
  }

  protected launchOf(type: TaskType, index: number, configuration?: Configuration): Launch {
    const { ownMb, splitMb, splitShare } = this.submission;
    const attempt = this.tasks[type].retrying.get(index) ?? 0;
    const containerMb = configuration?.containerMb ?? ownMb;
    const report = AttemptReport.create({
      attemptId: this.attemptIdOf(type, index),
      containerId: this.containerId(this.launched.length + 2),
      configurationId: configuration?.id,
      containerMb,
      meanContainerMb: containerMb,
      state: 'RUNNING',
      startMs: this.clock.nowMs,
      splitBytes: type === 'map' ? Math.floor(splitMb * BYTES_PER_MB * (splitShare?.(index) ?? 1)) : 0,
    });
    return { type, index, attempt, configuration, report };
  }

  /** What the task's JVM starts with. */
  protected settingsOf({ type, configuration, report }: Launch): TaskSettings {
    const { properties, stages } = this.description;
    return {
      ...DEFAULT_SETTINGS,
      ...readSettings(KINDS[type], { ...properties, ...configuration?.properties }),
      ...readJvmOptions(stages.find(({ id }) => id === type)!.jvmOptions),
      ...readJvmOptions(configuration?.jvmFlags ?? []),
      containerMb: report.containerMb,
    };
  }

  protected start(task: Task): Task {
    this.tasks[task.type].fresh.delete(task.index);
    this.tasks[task.type].retrying.delete(task.index);
    this.tasks[task.type].granted++;
    this.launched.push(task);
    this.running.push(task);
    this.unacknowledged.add(task.report);
    return task;
  }

  protected amend({ report }: Task, news: Partial<AttemptReport>): void {
    this.unacknowledged.add(Object.assign(report, news));
    this.sent.delete(report);
  }

  protected end(task: Task, outcome: Partial<AttemptReport>): void {
    this.amend(task, { finishMs: this.clock.nowMs, ...outcome });
    this.running = this.running.filter((other) => other !== task);
    if (isSuccess(task.report)) this.tasks[task.type].succeeded++;
    else this.tasks[task.type].retrying.set(task.index, task.attempt + 1);
  }

  /** Ends it as the hook judges a death. */
  protected die(task: Task, diagnostics: string): void {
    const { configuration, report } = task;
    const forgivable = configuration?.forgivable ?? false;
    const smaller = report.meanContainerMb < this.submission.ownMb && (forgivable || /memory limit/.test(diagnostics));
    const diedUnderOurSettings = configuration !== undefined && (configuration.changesProgram || smaller);
    const forgiven = diedUnderOurSettings && forgivable;
    this.end(task, { state: forgiven ? 'KILLED' : 'FAILED', forgiven, diedUnderOurSettings, diagnostics });
    if (task.attempt + 1 < MOST_ATTEMPTS) return;
    this.tasks[task.type].failedForGood++;
    this.finalState = 'FAILED';
  }

  private askedFor(type: TaskType) {
    const { slowStartMaps = 1 } = this.submission;
    return type === 'map' || this.tasks.map.succeeded >= slowStartMaps ? this.tasks[type] : tasksOf(0);
  }

  private demandFor(type: TaskType) {
    const { fresh, retrying } = this.askedFor(type);
    const { succeeded, failedForGood, granted, grantedByLabel } = this.tasks[type];
    return {
      stageId: type,
      waiting: fresh.size,
      retryIds: [...retrying.keys()].map((index) => this.attemptIdOf(type, index)),
      granted,
      grantedByLabel: Object.fromEntries(grantedByLabel),
      completed: succeeded + failedForGood,
      unsuccessful: failedForGood,
    };
  }

  /** Of the task's next attempt. */
  private attemptIdOf(type: TaskType, index: number): string {
    const { id, applicationAttempt = 1 } = this.submission;
    const number = 1000 * (applicationAttempt - 1) + (this.tasks[type].retrying.get(index) ?? 0);
    return `${taskIdOf(id, type, index).replace('task', 'attempt')}_${number}`;
  }

  protected containerId(number: number): string {
    const { id, applicationAttempt = 1 } = this.submission;
    return `${id.replace('job', 'container')}_0${applicationAttempt}_${String(number).padStart(6, '0')}`;
  }
}

const isSuccess = ({ state }: AttemptReport) => state === 'SUCCEEDED';
