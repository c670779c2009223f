import { DEFAULT_SETTINGS, type TaskSettings } from '../../../shared/catalogue.js';
import {
  AttemptReport,
  type Configuration,
  HeartbeatRequest,
  HeartbeatResponse,
  type JobDescription,
  Slot,
} from '../../../shared/generated/mronline/v1/hook.js';
import { readJvmOptions } from '../../../shared/jvm-options.js';
import { parseTaskId, TASK_TYPES, taskIdOf, type TaskType } from '../../../shared/mapreduce/ids.js';
import { KINDS } from '../../../shared/parameters.js';
import { readSettings } from '../../../shared/settings.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import { describeJob, type Shape } from './job.fixture.js';

const MOST_ATTEMPTS = 4;
const MOST_SUCCESSES_PER_HEARTBEAT = 1000;

export interface Submission extends Required<Shape> {
  id: string;
  description: Partial<JobDescription>;
  /** 1 for a job's first ApplicationMaster. */
  applicationAttempt?: number;
  /** Reducers are asked for once this many maps have completed. */
  slowStartMaps?: number;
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
  return { count, fresh, retrying, succeeded: 0, failedForGood: 0 };
}

/** Hadoop's ApplicationMaster with the hook in it. A subclass plays YARN and the tasks, and carries the heartbeats. */
export abstract class ApplicationMaster<Task extends Launch = Launch> {
  readonly launched: Task[] = [];
  running: Task[] = [];
  response = HeartbeatResponse.create();
  finalState = '';
  protected readonly tasks;
  protected readonly description: JobDescription;
  protected sequence = 0;
  private unacknowledged = new Set<AttemptReport>();
  /** The reports of the last heartbeat that have not changed since. */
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

  launchByPlan(type: TaskType): void {
    const { fresh, retrying } = this.askedFor(type);
    const plan = this.response.plans.find(({ stageId }) => stageId === type);
    const slots = plan?.slots ?? [Slot.create({ count: fresh.size })];
    const named = new Map(slots.flatMap((slot) => slot.taskIds.map((id) => [parseTaskId(id)!.index, slot] as const)));
    const launch = (index: number, slot?: Slot) => {
      const task = this.grant(this.launchOf(type, index, slot?.configuration));
      return task && this.start(task);
    };
    const namedFresh = [...named.keys()].filter((index) => fresh.has(index));
    for (const index of [...namedFresh, ...retrying.keys()]) launch(index, named.get(index));
    for (const slot of slots) {
      let left = slot.count;
      for (const index of fresh) if (!named.has(index) && (left-- === 0 || !launch(index, slot))) break;
    }
  }

  /** Takes back a map's success, as Hadoop does when its output cannot be fetched. */
  loseOutput(index: number): void {
    const task = this.launched.findLast((one) => one.type === 'map' && one.index === index)!;
    this.tasks.map.succeeded--;
    this.end(task, { state: 'FAILED', diagnostics: 'Too many fetch failures', finishMs: task.report.finishMs });
  }

  /** `fields` are what it knows of the cluster and of its own JVM. */
  protected heartbeat(fields: Partial<HeartbeatRequest>): HeartbeatRequest {
    if (Object.values(this.tasks).every(({ succeeded, count }) => succeeded === count)) this.finalState = 'SUCCEEDED';
    const reports = [...this.unacknowledged];
    // Older successes wait, but for the last heartbeat, which has no next one.
    let waiting = this.finalState ? 0 : reports.filter(isSuccess).length - MOST_SUCCESSES_PER_HEARTBEAT;
    this.sent = new Set(reports.filter((report) => !isSuccess(report) || waiting-- <= 0));
    return HeartbeatRequest.create({
      jobId: this.submission.id,
      engine: 'mapreduce',
      sequence: ++this.sequence,
      timeMs: this.clock.nowMs,
      finalState: this.finalState,
      applicationMasterContainerId: this.containerId(1),
      demands: TASK_TYPES.map((type) => this.demandFor(type)),
      attempts: [...this.sent],
      description: this.response.descriptionWanted && this.description,
      ...fields,
    });
  }

  /** Takes the answer to the last heartbeat. */
  protected hear(response: HeartbeatResponse): void {
    this.response = response;
    if (response.descriptionWanted) this.unacknowledged = new Set(this.launched.map(({ report }) => report));
    else for (const report of this.sent) this.unacknowledged.delete(report);
  }

  protected followPlans(): void {
    if (!this.response.withholdsAsks) for (const type of TASK_TYPES) this.launchByPlan(type);
  }

  protected launchOf(type: TaskType, index: number, configuration?: Configuration): Launch {
    const { id, ownMb, splitMb, applicationAttempt = 1 } = this.submission;
    const attempt = this.tasks[type].retrying.get(index) ?? 0;
    const containerMb = configuration?.containerMb ?? ownMb;
    const report = AttemptReport.create({
      attemptId: `${taskIdOf(id, type, index).replace('task', 'attempt')}_${1000 * (applicationAttempt - 1) + attempt}`,
      containerId: this.containerId(this.launched.length + 2),
      configurationId: configuration?.id,
      containerMb,
      meanContainerMb: containerMb,
      state: 'RUNNING',
      startMs: this.clock.nowMs,
      splitBytes: type === 'map' ? splitMb * BYTES_PER_MB : 0,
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
    const { succeeded, failedForGood } = this.tasks[type];
    return {
      stageId: type,
      waiting: fresh.size,
      retryingTaskIds: [...retrying.keys()].map((index) => taskIdOf(this.submission.id, type, index)),
      completed: succeeded + failedForGood,
      unsuccessful: failedForGood,
    };
  }

  private containerId(number: number): string {
    const { id, applicationAttempt = 1 } = this.submission;
    return `${id.replace('job', 'container')}_0${applicationAttempt}_${String(number).padStart(6, '0')}`;
  }
}

const isSuccess = ({ state }: AttemptReport) => state === 'SUCCEEDED';
