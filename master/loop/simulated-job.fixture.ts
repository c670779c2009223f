import type { JobDescription } from '../../shared/generated/mronline/v1/hook.js';
import { Policy } from '../../shared/generated/mronline/v1/policy.js';
import { HostSample } from '../../shared/generated/mronline/v1/telemetry.js';
import { sum } from '../../shared/statistics.js';
import { BYTES_PER_MB as MB } from '../../shared/units.js';
import { limitFileOf } from '../configurator/task-files.js';
import { ApplicationMaster, type Launch } from '../engines/mapreduce/application-master.fixture.js';
import { detailOf, sentBy, testCore } from './core.fixture.js';
import type { Core, CoreOptions } from './core.js';
import { SimulatedAgent } from './simulated-agent.fixture.js';
import { countersOf, memoryOf, PROGRAM, type SimulatedTask, taskReportOf } from './simulated-task.fixture.js';

const SIMULATION = {
  ...PROGRAM,
  id: 'job_1800000000000_0001',
  applicationAttempt: 1,
  cores: 2,
  nodeMb: 4608,
  /** Of the machine's 16 GB of real memory. */
  availableMb: 12_000,
  properties: {} as Record<string, string>,
  description: {} as Partial<JobDescription>,
};

const STEP_MS = 500;
export const NODE = 'node-1:8041';

/** A job on one node with cores and memory. It plays YARN and that node's agent against a real master. */
export class SimulatedJob extends ApplicationMaster<SimulatedTask> {
  readonly spec: typeof SIMULATION;
  /** The other jobs on its node. */
  neighbours: SimulatedJob[] = [];
  /** In use on its node outside any container. */
  otherCores = 0;
  /** The most that its tasks may hold together. */
  queueMb = Infinity;
  /** Counts as headroom, but lies on nodes where none of its tasks runs. */
  freeElsewhereMb = 0;
  /** The hook then neither reports nor follows a policy. */
  resourceManagerHangs = false;
  /** What its ApplicationMaster's container lacks of its own size, and that summed over time. */
  returned = { mb: 0, mbMs: 0 };
  private unmetAsks = 0;

  /** `core` may be replaced, as by a restart. Without a clock of its own it takes the master's as its start. */
  constructor(
    public core: Core,
    given: Partial<typeof SIMULATION> = {},
    clock = { nowMs: core.now() },
  ) {
    const spec = { ...SIMULATION, ...given };
    const description = {
      properties: { 'yarn.scheduler.minimum-allocation-mb': '128', ...spec.properties },
      nodeProperties: { 'yarn.nodemanager.resource.memory-mb': String(spec.nodeMb) },
      ...spec.description,
    };
    super({ ...spec, description }, clock);
    this.spec = spec;
  }

  /** Steps until `until` holds or the job has ended, and gives the master's record. */
  run(until: (job: this) => boolean = () => false) {
    for (let steps = 0; this.finalState === '' && !until(this); steps++) {
      if (steps > 20_000) throw new Error('The job has stalled');
      this.step();
    }
    return detailOf(this.core, this.spec.id)!;
  }

  step(): void {
    const { cores, demand } = this.spec;
    this.clock.nowMs += STEP_MS / (1 + this.neighbours.length);
    const share = Math.min(demand, (cores - this.otherCores) / Math.max(1, this.onNode.length));
    this.readLimits();
    this.returned.mbMs += this.returned.mb * STEP_MS;
    for (const task of this.running) {
      const ranMs = memoryOf(this.spec, task).held ? 0 : STEP_MS;
      task.heldMs += STEP_MS - ranMs;
      task.ranMs += ranMs;
      task.doneMs += share * ranMs;
      task.report.meanContainerMb +=
        ((task.report.containerMb - task.report.meanContainerMb) * STEP_MS) /
        Math.max(STEP_MS, this.clock.nowMs - task.report.startMs);
    }
    if (this.sequence % 2 === 0 || this.resourceManagerHangs) this.sample(share);
    for (const task of this.running) this.advance(task);
    if (this.resourceManagerHangs) return;

    this.callMaster();
    if (this.descriptionWanted) this.callMaster();
    // YARN serves a job's asks before its increases, and stops at the first for which there is no room.
    this.unmetAsks = 0;
    const { ownMb = 0, containerMb = 0 } = this.policy.applicationMaster ?? {};
    if (this.returned.mb - (ownMb - containerMb) <= this.freeMb) this.returned.mb = ownMb - containerMb;
    this.followPolicy();
    for (const { attemptId, containerMb } of this.policy.resizes) {
      const resized = this.running.find(({ report }) => report.attemptId === attemptId)!;
      const addedMb = containerMb - resized.report.containerMb;
      if (addedMb > 0 && (this.unmetAsks > 0 || addedMb > this.freeMb)) continue;
      this.amend(resized, { containerMb });
    }
  }

  /** What a running attempt's file holds. */
  fileNamed(name: string) {
    return this.core.files.filesOn(NODE).find((file) => file.name === name)?.properties;
  }

  /** The same job from its start, as after the death of its ApplicationMaster. */
  withNewApplicationMaster(): SimulatedJob {
    this.clock.nowMs += STEP_MS;
    const applicationAttempt = this.spec.applicationAttempt + 1;
    return new SimulatedJob(this.core, { ...this.spec, applicationAttempt }, this.clock);
  }

  protected grant(launch: Launch): SimulatedTask | undefined {
    const { type, report, configuration } = launch;
    // Like Hadoop, it keeps room for a map while maps remain.
    const keptMb = type === 'reduce' && this.mapsRemain ? this.spec.ownMb : 0;
    if (report.containerMb > this.freeMb) this.unmetAsks++;
    if (report.containerMb + keptMb > this.freeMb) return undefined;
    report.node = NODE;
    return {
      ...launch,
      settings: this.settingsOf(launch),
      forgivable: configuration?.forgivable ?? false,
      awaited: this.policy.stages.some(({ stageId, awaitsTaskReports }) => stageId === type && awaitsTaskReports),
      wrapped: configuration !== undefined || this.policy.wrapsTasks,
      doneMs: 0,
      ranMs: 0,
      limitMb: configuration?.hold ? report.containerMb : 0,
      heldMs: 0,
    };
  }

  private callMaster(): void {
    const headroomMb = Math.max(0, this.freeMb) + this.freeElsewhereMb;
    const { jobs, commits } = this.core;
    const caller = { node: NODE, userId: 0 };
    const report = this.nextReport({ caller, applicationMasterLiveHeapMb: 50, clusterNodes: 1, headroomMb });
    const { mb, mbMs } = this.returned;
    if (mb + mbMs > 0)
      report.applicationMasterSize = { containerMb: this.description.applicationMasterMb - mb, returnedMbMs: mbMs };
    const sent = sentBy(this.core);
    const sentBefore = sent.length;
    this.acknowledge(jobs.report(report));
    commits.commit();
    const content = sent.slice(sentBefore).findLast(({ delivery }) => delivery.content?.$case === 'policy')
      ?.delivery.content;
    this.policy = content?.$case === 'policy' ? content.value.policy! : Policy.create();
  }

  private get mapsRemain() {
    return this.tasks.map.succeeded < this.spec.maps;
  }

  private get onNode(): SimulatedTask[] {
    return [this, ...this.neighbours].flatMap(({ running }) => running);
  }

  private get freeMb() {
    const heldMb = (tasks: SimulatedTask[]) => sum(tasks.map(({ report }) => report.containerMb));
    const returnedMb = sum([this, ...this.neighbours].map(({ returned }) => returned.mb));
    return Math.min(this.spec.nodeMb + returnedMb - heldMb(this.onNode), this.queueMb - heldMb(this.running));
  }

  private readLimits(): void {
    const holding = this.running.filter(({ limitMb }) => limitMb > 0);
    const files = holding.length > 0 ? this.core.files.filesOn(NODE) : [];
    for (const task of holding) {
      const file = files.find(({ name }) => name === limitFileOf(task.report.attemptId));
      task.limitMb = Number(Object.values(file?.properties ?? {})[0] ?? task.limitMb);
    }
  }

  /** The diagnostics with which it dies now, if it does. */
  private deathOf(task: SimulatedTask): string | undefined {
    const { properties, failsWith } = this.spec;
    if (this.policy.abandonedAttemptIds.includes(task.report.attemptId)) return 'Its node had no room for it to grow.';
    const { outOfHeap, residentMb } = memoryOf(this.spec, task);
    if (outOfHeap) return 'Error: Java heap space';
    const enforced = properties['yarn.nodemanager.resource.memory.enforced'] === 'false';
    if (enforced && residentMb > task.report.containerMb)
      return "Container is running beyond the 'PHYSICAL' memory limit.";
    return failsWith(task);
  }

  private sample(share: number): void {
    const { cores, demand, availableMb } = this.spec;
    SimulatedAgent.of(this.core, NODE).tick({
      timeMs: this.clock.nowMs,
      runnableThreads: Math.round(this.onNode.length * demand + this.otherCores),
      host: HostSample.create({
        cores,
        cpuBusyShare: (share * this.onNode.length + this.otherCores) / cores,
        memoryTotalBytes: 16_384 * MB,
        memoryAvailableBytes: availableMb * MB,
      }),
      containers: this.onNode.map((task) => ({
        containerId: task.report.containerId,
        attemptId: task.report.attemptId,
        cpuMs: Math.round(task.doneMs),
        rssBytes: Math.round(memoryOf(this.spec, task).residentMb * MB),
        virtualBytes: (task.settings.heapMb + 2000) * MB,
        childProcesses: Number(this.spec.hasChildProcesses(task)),
        stopped: memoryOf(this.spec, task).held,
      })),
    });
  }

  private advance(task: SimulatedTask): void {
    const { spec, clock } = this;
    const diagnostics = this.deathOf(task);
    const done =
      diagnostics === undefined && task.doneMs >= spec.cpuMs(task) && (task.type === 'map' || !this.mapsRemain);
    if (task.wrapped)
      SimulatedAgent.of(this.core, NODE).taskReport(taskReportOf(spec, task, clock.nowMs, done), clock.nowMs);
    if (diagnostics !== undefined) this.die(task, diagnostics);
    if (done) this.end(task, { state: 'SUCCEEDED', counters: countersOf(spec, task) });
  }
}

/** A simulated job on a master of its own. */
export function simulate(spec: ConstructorParameters<typeof SimulatedJob>[1] = {}, options?: Partial<CoreOptions>) {
  const master = testCore(undefined, options);
  return Object.assign(new SimulatedJob(master.core, spec, master.clock), { master });
}
