import { DEFAULT_SETTINGS, type TaskSettings } from '../../shared/catalogue.js';
import { longLivedMb } from '../../shared/constraints.js';
import {
  AttemptReport,
  type Configuration,
  HeartbeatRequest,
  HeartbeatResponse,
  JobDescription,
  ReportTaskRequest,
} from '../../shared/generated/mronline/v1/hook.js';
import { ListTaskFilesResponse } from '../../shared/generated/mronline/v1/task_files.js';
import { StreamSamplesRequest } from '../../shared/generated/mronline/v1/telemetry.js';
import { readJvmOptions } from '../../shared/jvm-options.js';
import { TASK_TYPES, taskIdOf, type TaskType } from '../../shared/mapreduce/ids.js';
import { KINDS } from '../../shared/parameters.js';
import { readSettings } from '../../shared/settings.js';
import { sum } from '../../shared/statistics.js';
import { BYTES_PER_MB as MB } from '../../shared/units.js';
import { fileProperties, limitFileOf } from '../configurator/configurations.js';
import { describeJob, MAP_STAGE, REDUCE_STAGE } from '../engines/mapreduce/job.fixture.js';
import { HOLD_MARGIN_MB } from '../tuner/reservation.js';
import { testCore } from './core.fixture.js';
import type { Core } from './core.js';

export interface SimulatedTask {
  type: TaskType;
  index: number;
  /** 0 for a task's first. */
  attempt: number;
  settings: TaskSettings;
}

const always =
  (value: number): ((task: SimulatedTask) => number) =>
  () =>
    value;

const SIMULATION = {
  id: 'job_1800000000000_0001',
  maps: 16,
  reduces: 2,
  splitMb: 128,
  /** Of a map, with its records' metadata. */
  outputMb: 150,
  combinedShare: 1,
  /** Each reducer's share of the output; even if empty. */
  partitionShares: [] as number[],
  cores: 2,
  nodeMb: 4608,
  properties: {} as Record<string, string>,
  description: {} as Partial<JobDescription>,
  cpuMs: always(10_000),
  /** Cores that a task would use if it had them. */
  demand: 1,
  programHeapMb: always(30),
  usesClassArchive: (() => false) as (task: SimulatedTask) => boolean,
  outsideHeapMb: (() => 130) as (task: SimulatedTask, ageMs: number) => number,
  hasChildProcesses: (() => false) as (task: SimulatedTask) => boolean,
  ownMb: 1024,
  applicationAttempt: 1,
  /** The diagnostics with which an attempt dies for a reason other than its memory. */
  failsWith: (() => undefined) as (task: SimulatedTask) => string | undefined,
};

interface Running extends SimulatedTask {
  report: AttemptReport;
  configuration?: Configuration;
  forgivable: boolean;
  /** Whether our code runs in it, and so reports. */
  wrapped: boolean;
  doneMs: number;
  ranMs: number;
  /** The size below which it is held, and the time that it has been; both 0 for a task that nothing holds. */
  limitMb: number;
  heldMs: number;
}

const STEP_MS = 500;

/** Plays one node's agent, an ApplicationMaster that follows plans as the hook does, and its tasks. */
export class SimulatedJob {
  readonly spec: typeof SIMULATION;
  readonly launched: Running[] = [];
  running: Running[] = [];
  response = HeartbeatResponse.create();
  finalState = '';
  /** The other jobs on its node. */
  neighbours: SimulatedJob[] = [];
  /** The most that its tasks may hold together. */
  queueMb = Infinity;
  /** Counts as headroom, but lies on nodes where none of its tasks runs. */
  freeElsewhereMb = 0;
  private readonly waiting: Record<TaskType, { index: number; attempt: number }[]>;
  private readonly completed = { map: 0, reduce: 0 };
  private readonly failedForGood = { map: 0, reduce: 0 };
  private readonly startMs: number;
  private unreported: Running[] = [];
  private sequence = 0;
  private unmetAsks = 0;

  /** `core` may be replaced, as by a restart. Without a clock of its own it takes the master's as its start. */
  constructor(
    public core: Core,
    spec: Partial<typeof SIMULATION> = {},
    readonly clock = { nowMs: core.now() },
  ) {
    this.spec = { ...SIMULATION, ...spec };
    const tasks = (count: number) => Array.from({ length: count }, (_, index) => ({ index, attempt: 0 }));
    this.waiting = { map: tasks(this.spec.maps), reduce: tasks(this.spec.reduces) };
    this.startMs = clock.nowMs;
  }

  /** Steps until `until` holds or the job has ended, and gives the master's record. */
  run(until: (job: this) => boolean = () => false) {
    for (let steps = 0; this.finalState === '' && !until(this); steps++) {
      if (steps > 20_000) throw new Error('The job has stalled');
      this.step();
    }
    return this.core.jobs.detail(this.spec.id)!;
  }

  step(): void {
    const { cores, demand, maps, reduces } = this.spec;
    this.clock.nowMs += STEP_MS / (1 + this.neighbours.length);
    const share = Math.min(demand, cores / Math.max(1, this.onNode.length));
    this.readLimits();
    for (const task of this.running) {
      const ranMs = this.isHeld(task) ? 0 : STEP_MS;
      task.heldMs += STEP_MS - ranMs;
      task.ranMs += ranMs;
      task.doneMs += share * ranMs;
      task.report.meanContainerMb +=
        ((task.report.containerMb - task.report.meanContainerMb) * STEP_MS) /
        Math.max(STEP_MS, this.clock.nowMs - task.report.startMs);
    }
    if (this.sequence % 2 === 0) this.sample(share);
    for (const task of this.running) this.advance(task);
    this.running = this.running.filter(({ report }) => report.state === 'RUNNING');
    if (this.completed.map === maps && this.completed.reduce === reduces) this.finalState = 'SUCCEEDED';

    this.response = this.core.jobs.heartbeat(this.heartbeat(false));
    if (this.response.descriptionWanted) this.response = this.core.jobs.heartbeat(this.heartbeat(true));
    this.unreported = [];
    // YARN serves a job's asks before its increases, and stops at the first for which there is no room.
    this.unmetAsks = 0;
    if (!this.response.withholdsAsks) for (const type of TASK_TYPES) this.launchByPlan(type);
    for (const { containerId, containerMb } of this.response.resizes) {
      const resized = this.running.find(({ report }) => report.containerId === containerId)!;
      const addedMb = containerMb - resized.report.containerMb;
      if (addedMb > 0 && (this.unmetAsks > 0 || addedMb > this.freeMb)) continue;
      resized.report.containerMb = containerMb;
      this.unreported.push(resized);
    }
  }

  /** The same job from its start, as after the death of its ApplicationMaster. */
  withNewApplicationMaster(): SimulatedJob {
    this.clock.nowMs += STEP_MS;
    return new SimulatedJob(
      this.core,
      { ...this.spec, applicationAttempt: this.spec.applicationAttempt + 1 },
      this.clock,
    );
  }

  /** Takes back a map's success, as Hadoop does when its output cannot be fetched. */
  loseOutput(index: number): void {
    const task = this.launched.findLast((one) => one.type === 'map' && one.index === index)!;
    Object.assign(task.report, { state: 'FAILED', diagnostics: 'Too many fetch failures' });
    this.unreported.push(task);
    this.completed.map--;
    this.waiting.map.push({ index, attempt: task.attempt + 1 });
  }

  private get onNode() {
    return [this, ...this.neighbours].flatMap(({ running }) => running);
  }

  private get freeMb() {
    const heldMb = (tasks: Running[]) => sum(tasks.map(({ report }) => report.containerMb));
    return Math.min(this.spec.nodeMb - heldMb(this.onNode), this.queueMb - heldMb(this.running));
  }

  private askedFor(type: TaskType) {
    return type === 'map' || this.completed.map > 0 ? this.waiting[type] : [];
  }

  private inputMb({ type, index }: SimulatedTask) {
    const { splitMb, outputMb, combinedShare, maps, reduces, partitionShares } = this.spec;
    return type === 'map' ? splitMb : maps * outputMb * combinedShare * (partitionShares[index] ?? 1 / reduces);
  }

  private liveHeapMb(task: SimulatedTask) {
    const mapBufferMb = this.spec.reduces > 0 ? task.settings.sortMb : 0;
    const reduceBufferMb = task.settings.retainedInputPercent > 0 ? this.inputMb(task) : 0;
    return this.spec.programHeapMb(task) + (task.type === 'map' ? mapBufferMb : reduceBufferMb);
  }

  private outsideMb(task: Running) {
    return this.spec.outsideHeapMb(task, task.ranMs);
  }

  private isHeld(task: Running) {
    const { limitMb } = task;
    return (
      limitMb > 0 &&
      limitMb < this.spec.ownMb &&
      this.liveHeapMb(task) + this.outsideMb(task) + HOLD_MARGIN_MB > limitMb
    );
  }

  private residentMb(task: Running) {
    return this.isHeld(task) ? task.limitMb - HOLD_MARGIN_MB + 1 : this.liveHeapMb(task) + this.outsideMb(task);
  }

  private readLimits(): void {
    const holding = this.running.filter(({ limitMb }) => limitMb > 0);
    const files = holding.length > 0 ? ListTaskFilesResponse.decode(this.core.files.encodedList()).files : [];
    for (const task of holding) {
      const file = files.find(({ name }) => name === limitFileOf(task.report.attemptId));
      task.limitMb = Number(Object.values(file?.properties ?? {})[0] ?? task.limitMb);
    }
  }

  /** The diagnostics with which it dies now, if it does. */
  private deathOf(task: Running): string | undefined {
    const { properties, failsWith } = this.spec;
    if (this.response.abandonedAttemptIds.includes(task.report.attemptId))
      return 'Its node had no room for it to grow.';
    if (!this.isHeld(task) && this.liveHeapMb(task) > longLivedMb(task.settings)) return 'Error: Java heap space';
    const enforced = properties['yarn.nodemanager.resource.memory.enforced'] === 'false';
    if (enforced && this.residentMb(task) > task.report.containerMb)
      return "Container is running beyond the 'PHYSICAL' memory limit.";
    return failsWith(task);
  }

  private sample(share: number): void {
    const { cores, demand } = this.spec;
    const tick = StreamSamplesRequest.create({
      node: 'node-1:8041',
      sequence: this.sequence,
      timeMs: this.clock.nowMs,
      runnableThreads: Math.round(this.onNode.length * demand),
      host: {
        cores,
        cpuBusyShare: (share * this.onNode.length) / cores,
        memoryTotalBytes: 16_384 * MB,
        memoryAvailableBytes: 12_000 * MB,
      },
      containers: this.onNode.map((task) => ({
        containerId: task.report.containerId,
        attemptId: task.report.attemptId,
        cpuMs: Math.round(task.doneMs),
        rssBytes: Math.round(this.residentMb(task) * MB),
        virtualBytes: (task.settings.heapMb + 2000) * MB,
        childProcesses: Number(this.spec.hasChildProcesses(task)),
        stopped: this.isHeld(task),
      })),
    });
    this.core.nodes.add(tick, this.core.now());
    this.core.nodes.sweep(this.core.now());
  }

  private advance(task: Running): void {
    const { report, type, index, settings } = task;
    const { reduces, outputMb, combinedShare, maps } = this.spec;
    const diagnostics = this.deathOf(task);
    const died = diagnostics !== undefined;
    const done = task.doneMs >= this.spec.cpuMs(task) && (type === 'map' || this.completed.map === maps);
    const partitions = Array.from({ length: reduces }, (_, partition) =>
      this.inputMb({ ...task, type: 'reduce', index: partition }),
    );
    if (task.wrapped)
      this.core.jobs.taskReport(
        ReportTaskRequest.create({
          attemptId: report.attemptId,
          properties: fileProperties(type === 'map' ? MAP_STAGE : REDUCE_STAGE, settings),
          liveHeapBytes: this.liveHeapMb(task) * MB,
          committedHeapBytes: this.liveHeapMb(task) * MB,
          nonHeapBytes: this.outsideMb(task) * MB,
          holdLimitMb: task.limitMb,
          usesClassArchive: this.spec.usesClassArchive(task),
          elapsedMs: this.clock.nowMs - report.startMs,
          partitionBytes:
            done && !died && type === 'map' ? partitions.map((sizeMb) => Math.round((sizeMb * MB) / maps)) : [],
        }),
      );
    if (!died && !done) return;
    report.finishMs = this.clock.nowMs;
    this.unreported.push(task);
    if (died) {
      const attempt = task.attempt + 1;
      // As the hook judges it.
      const smaller =
        report.meanContainerMb < this.spec.ownMb && (task.forgivable || diagnostics.includes('memory limit'));
      const diedUnderOurSettings = task.configuration !== undefined && (task.configuration.changesProgram || smaller);
      const forgiven = diedUnderOurSettings && task.forgivable;
      Object.assign(report, { state: forgiven ? 'KILLED' : 'FAILED', forgiven, diedUnderOurSettings, diagnostics });
      this.waiting[type].push({ index, attempt });
      if (attempt < 4) return;
      this.failedForGood[type]++;
      this.finalState = 'FAILED';
      return;
    }
    const records = 1_000_000;
    const passes = outputMb > settings.sortMb * settings.spillPercent ? 2 : 1;
    const combine = { COMBINE_INPUT_RECORDS: records, COMBINE_OUTPUT_RECORDS: records * combinedShare };
    report.state = 'SUCCEEDED';
    report.counters =
      type === 'map'
        ? {
            MAP_OUTPUT_RECORDS: records,
            MAP_OUTPUT_BYTES: outputMb * MB - 16 * records,
            SPILLED_RECORDS: passes * records * combinedShare,
            ...(combinedShare < 1 && combine),
          }
        : {
            REDUCE_INPUT_RECORDS: records,
            REDUCE_SHUFFLE_BYTES: Math.round(this.inputMb(task) * MB),
            SPILLED_RECORDS: settings.retainedInputPercent > 0 ? 0 : records,
          };
    this.completed[type]++;
  }

  private heartbeat(describe: boolean): HeartbeatRequest {
    const { id, nodeMb, properties, description } = this.spec;
    const demand = (type: TaskType) => ({
      stageId: type,
      waiting: this.askedFor(type).filter(({ attempt }) => attempt === 0).length,
      retryingTaskIds: this.askedFor(type).flatMap(({ index, attempt }) =>
        attempt > 0 ? [taskIdOf(id, type, index)] : [],
      ),
      completed: this.completed[type] + this.failedForGood[type],
      unsuccessful: this.failedForGood[type],
    });
    return HeartbeatRequest.create({
      jobId: id,
      sequence: ++this.sequence,
      timeMs: this.clock.nowMs,
      finalState: this.finalState,
      applicationMasterContainerId: `${id.replace('job', 'container')}_0${this.spec.applicationAttempt}_000001`,
      applicationMasterLiveHeapMb: 50,
      clusterNodes: 1,
      headroomMb: Math.max(0, this.freeMb) + this.freeElsewhereMb,
      engine: 'mapreduce',
      demands: TASK_TYPES.map(demand),
      attempts: (describe ? this.launched : [...new Set(this.unreported)]).map(({ report }) => report),
      description: describe
        ? describeJob(this.spec, {
            startMs: this.startMs,
            properties: { 'yarn.scheduler.minimum-allocation-mb': '128', ...properties },
            nodeProperties: { 'yarn.nodemanager.resource.memory-mb': String(nodeMb) },
            ...description,
          })
        : undefined,
    });
  }

  launchByPlan(type: TaskType): void {
    const plan = this.response.plans.find(({ stageId }) => stageId === type);
    const slots = plan?.slots ?? [{ configuration: undefined, count: Infinity, taskIds: [] as string[] }];
    const slotOf = (index: number) =>
      slots.find(({ taskIds }) => taskIds.includes(taskIdOf(this.spec.id, type, index)));
    const steered = this.askedFor(type).filter(({ index, attempt }) => attempt > 0 || slotOf(index));
    for (const task of steered) this.launch(type, task, slotOf(task.index)?.configuration);
    for (const { configuration, count } of slots) {
      for (const task of this.askedFor(type)
        .filter((one) => !steered.includes(one))
        .slice(0, count))
        this.launch(type, task, configuration);
    }
  }

  private launch(type: TaskType, task: { index: number; attempt: number }, configuration?: Configuration): void {
    const { id, properties, splitMb, ownMb } = this.spec;
    const settings = {
      ...DEFAULT_SETTINGS,
      ...readSettings(KINDS[type], { ...properties, ...configuration?.properties }),
      heapMb: Math.ceil(0.8 * ownMb),
      ...readJvmOptions(configuration?.jvmFlags ?? []),
      containerMb: configuration?.containerMb ?? ownMb,
    };
    // Like Hadoop, it keeps room for a map while maps remain.
    const keptMb = type === 'reduce' && this.completed.map < this.spec.maps ? ownMb : 0;
    if (settings.containerMb > this.freeMb) this.unmetAsks++;
    if (settings.containerMb + keptMb > this.freeMb) return;
    this.waiting[type] = this.waiting[type].filter((other) => other !== task);
    const report = AttemptReport.create({
      attemptId: `${taskIdOf(id, type, task.index).replace('task', 'attempt')}_${1000 * (this.spec.applicationAttempt - 1) + task.attempt}`,
      containerId: `${id.replace('job', 'container')}_0${this.spec.applicationAttempt}_${String(this.launched.length + 2).padStart(6, '0')}`,
      node: 'node-1:8041',
      configurationId: configuration?.id ?? '',
      containerMb: settings.containerMb,
      meanContainerMb: settings.containerMb,
      state: 'RUNNING',
      startMs: this.clock.nowMs,
      splitBytes: type === 'map' ? splitMb * MB : 0,
    });
    const started = {
      type,
      ...task,
      settings,
      report,
      forgivable: configuration?.forgivable ?? false,
      configuration,
      wrapped: configuration !== undefined || this.response.wrapsTasks,
      doneMs: 0,
      ranMs: 0,
      limitMb: configuration?.hold ? settings.containerMb : 0,
      heldMs: 0,
    };
    this.running.push(started);
    this.launched.push(started);
    this.unreported.push(started);
  }
}

/** A simulated job on a master of its own. */
export function simulate(spec: ConstructorParameters<typeof SimulatedJob>[1] = {}) {
  const master = testCore();
  return Object.assign(new SimulatedJob(master.core, spec, master.clock), { master });
}
