import { PLAIN_EVIDENCE } from '../../../master/engines/mapreduce/cautions.fixture.js';
import {
  HeartbeatResponse,
  HookServiceService,
  JobDescription,
  type Slot,
} from '../../../shared/generated/mronline/v1/hook.js';
import type { Mode } from '../../../shared/job-options.js';
import { parseTaskId, TASK_TYPES, type TaskType } from '../../../shared/mapreduce/ids.js';
import type { Random } from '../../../shared/random.js';
import { BYTES_PER_MB as MB } from '../../../shared/units.js';
import type { SimulatedNode } from './simulated-node.js';
import {
  attemptReport,
  heartbeatPiece,
  type Launch,
  launchOf,
  OUTPUT_MB,
  OWN_CONTAINER_MB,
  SimulatedTask,
  SPLIT_MB,
  successPiece,
  type TaskOptions,
  USER_ID,
} from './simulated-task.js';

// These are the hook's.
const OWN_HEARTBEAT_MS = 1000;
const LEAST_SLEEP_SHARE = 0.25;
const MOST_SUCCESSES_PER_HEARTBEAT = 1000;
const MOST_PARTITION_SIZES = 2_000_000;

export interface JobShape {
  name: string;
  mode: Mode;
  tasks: Record<TaskType, number>;
  /** Its share of the cluster. */
  containers: number;
  taskMs: number;
  /** Maps that had succeeded before this master heard of the job, as after a restart. */
  earlierMaps: number;
}

export interface Place {
  node: SimulatedNode;
  place: number;
}

/** What a job needs of the cluster around it, and tells the benchmark. */
export interface Surroundings {
  nodes: readonly SimulatedNode[];
  freePlaces: Place[];
  random: Random;
  onPlan: (tookMs: number) => void;
  onNewConfiguration: (job: ApplicationMaster, id: string, askedMs: number) => void;
  onReport: () => void;
}

/** Heartbeats as the hook does, and launches what each plan allows. Containers are granted at once. */
export class ApplicationMaster {
  ended = false;
  running: SimulatedTask[] = [];
  private readonly launches = new Map<string, Launch>();
  private readonly started = { map: new Set<number>(), reduce: new Set<number>() };
  private readonly nextIndex = { map: 0, reduce: 0 };
  private readonly completed = { map: 0, reduce: 0 };
  private readonly unacknowledged: Uint8Array[] = [];
  private readonly startMs = Date.now();
  private earlierUntold: number;
  private containers = 1;
  private sequence = 0;
  private reportRestMs = 0;
  /** Of the heartbeat that is due or under way. Each job keeps its own time, however late this process is. */
  private heartbeatDueMs: number;
  private awaitsPlan = false;

  constructor(
    readonly id: string,
    readonly shape: JobShape,
    private readonly node: SimulatedNode,
    private readonly around: Surroundings,
  ) {
    this.heartbeatDueMs = this.startMs + around.random() * OWN_HEARTBEAT_MS;
    this.earlierUntold = this.completed.map = shape.earlierMaps;
    for (let index = 0; index < shape.earlierMaps; index++) this.started.map.add(index);
  }

  step(nowMs: number): void {
    if (this.awaitsPlan || nowMs < this.heartbeatDueMs) return;
    this.awaitsPlan = true;
    this.heartbeat(false);
  }

  /** Apart from heartbeats, as tasks report by their own clocks. Takes every `stride`th task from `first` on. */
  stepTasks(nowMs: number, first: number, stride: number): void {
    for (let at = first; at < this.running.length; at += stride) {
      const task = this.running[at]!;
      const end = task.step(nowMs, this.around.onReport);
      if (!end) continue;
      const { node, place, launch } = task.options;
      node.tasks[place] = undefined;
      this.around.freePlaces.push({ node, place });
      this.completed[launch.type]++;
      this.unacknowledged.push(end);
      this.running[at] = this.running.at(-1)!;
      this.running.pop();
    }
  }

  private waiting(type: TaskType): number {
    const { tasks } = this.shape;
    return type === 'reduce' && this.completed.map < tasks.map ? 0 : tasks[type] - this.started[type].size;
  }

  private heartbeat(describe: boolean): void {
    const { tasks, containers } = this.shape;
    const done = TASK_TYPES.every((type) => this.completed[type] === tasks[type]);
    const demand = (type: TaskType) => ({
      stageId: type,
      waiting: this.waiting(type),
      completed: this.completed[type],
    });
    const head = heartbeatPiece({
      caller: { node: this.node.name, userId: USER_ID },
      jobId: this.id,
      sequence: ++this.sequence,
      timeMs: Date.now(),
      finalState: done ? 'SUCCEEDED' : '',
      applicationMasterContainerId: this.containerId(1),
      applicationMasterLiveHeapMb: 200,
      clusterNodes: this.around.nodes.length,
      headroomMb: (containers - this.running.length) * OWN_CONTAINER_MB,
      engine: 'mapreduce',
      demands: TASK_TYPES.map(demand),
      description: describe ? this.description() : undefined,
    });
    const news = this.unacknowledged.length;
    const pieces = [head, ...this.earlierSuccesses(MOST_SUCCESSES_PER_HEARTBEAT - news), ...this.unacknowledged];
    const [askedMs, askedAt] = [Date.now(), performance.now()];
    this.node.connection.call(HookServiceService.heartbeat.path, pieces, (reply) => {
      this.around.onPlan(performance.now() - askedAt);
      const response = reply && HeartbeatResponse.decode(reply);
      if (response?.descriptionWanted) {
        this.heartbeat(true);
        return;
      }
      const intervalMs = Math.min(response?.heartbeatMs || Infinity, OWN_HEARTBEAT_MS);
      this.heartbeatDueMs = Math.max(this.heartbeatDueMs + intervalMs, Date.now() + intervalMs * LEAST_SLEEP_SHARE);
      this.awaitsPlan = false;
      if (!response) return;
      this.unacknowledged.splice(0, news);
      this.ended = done;
      this.reportRestMs = response.reportRestMs;
      for (const { stageId, slots } of response.plans)
        for (const slot of slots) this.fill(stageId as TaskType, slot, askedMs);
    });
  }

  private earlierSuccesses(most: number): Uint8Array[] {
    const count = this.sequence === 1 ? 0 : Math.min(most, this.earlierUntold);
    if (count <= 0) return [];
    const [launch, place] = [launchOf('map', undefined), { node: this.node, place: 0 }];
    return Array.from({ length: count }, () =>
      successPiece(attemptReport(this.taskOptions(launch, --this.earlierUntold, place))),
    );
  }

  private fill(type: TaskType, { configuration, count, taskIds }: Slot, askedMs: number): void {
    const key = configuration?.id ?? type;
    if (configuration && !this.launches.has(key)) this.around.onNewConfiguration(this, key, askedMs);
    const launch = this.launches.get(key) ?? launchOf(type, configuration);
    this.launches.set(key, launch);
    const { freePlaces, random } = this.around;
    // A large job takes some seconds to fill its share, as YARN grants only so much at a time.
    const granted = Math.min(count + taskIds.length, Math.max(24, this.shape.containers / 10));
    for (let nth = 0; nth < granted; nth++) {
      if (this.running.length >= this.shape.containers || this.waiting(type) === 0 || freePlaces.length === 0) return;
      while (this.started[type].has(this.nextIndex[type])) this.nextIndex[type]++;
      const index = parseTaskId(taskIds[nth] ?? '')?.index ?? this.nextIndex[type];
      this.started[type].add(index);
      const at = Math.floor(random() * freePlaces.length);
      const place = freePlaces[at]!;
      freePlaces[at] = freePlaces.at(-1)!;
      freePlaces.pop();
      const task = new SimulatedTask(this.taskOptions(launch, index, place));
      place.node.tasks[place.place] = task.container;
      this.running.push(task);
      this.unacknowledged.push(task.runningPiece);
    }
  }

  private taskOptions(launch: Launch, index: number, place: Place): TaskOptions {
    const { tasks, taskMs } = this.shape;
    const stride = 1 + Math.floor((tasks.map * tasks.reduce) / MOST_PARTITION_SIZES);
    const sampled = launch.type === 'map' && index % stride === 0;
    // Something for searches to find: a map that spills twice takes longer.
    const slowdown = launch.type === 'map' && launch.settings.sortMb < OUTPUT_MB ? 1.1 : 1;
    return {
      jobId: this.id,
      containerId: this.containerId(++this.containers),
      index,
      launch,
      ...place,
      firstRestMs: this.reportRestMs,
      durationMs: taskMs * slowdown * (0.6 + 0.8 * this.around.random()),
      partitionBytes: Array<number>(sampled ? tasks.reduce : 0).fill(Math.round((OUTPUT_MB * MB) / tasks.reduce)),
    };
  }

  private containerId(number: number): string {
    return `${this.id.replace('job', 'container')}_01_${String(number).padStart(6, '0')}`;
  }

  private description(): JobDescription {
    const { name, mode, tasks } = this.shape;
    const each = (count: number) => ({ count, containerMb: OWN_CONTAINER_MB, vcores: 1, jvmOptions: ['-Xmx820m'] });
    return JobDescription.create({
      user: 'etl',
      name,
      queue: 'default',
      startMs: this.startMs,
      applicationMasterMb: 1536,
      stages: TASK_TYPES.map((id) => ({ id, ...each(tasks[id]) })),
      inputBytes: tasks.map * SPLIT_MB * MB,
      largestSplitBytes: SPLIT_MB * MB,
      evidence: PLAIN_EVIDENCE,
      hadoopVersion: '3.4.2',
      staysInCluster: true,
      maximumContainerMb: 8192,
      maximumVcores: 4,
      properties: { 'yarn.scheduler.minimum-allocation-mb': '128', 'mronline.mode': mode, 'mronline.name': name },
    });
  }
}
