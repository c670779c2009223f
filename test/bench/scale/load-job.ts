import { ApplicationMaster, type Launch } from '../../../master/engines/mapreduce/application-master.fixture.js';
import { JobReport, Policy, HookServiceService } from '../../../shared/generated/mronline/v1/hook.js';
import type { Mode } from '../../../shared/job-options.js';
import type { TaskType } from '../../../shared/mapreduce/ids.js';
import type { Random } from '../../../shared/random.js';
import { BYTES_PER_MB as MB } from '../../../shared/units.js';
import { COUNTERS, jvmOf, LoadTask, OUTPUT_MB, USER_ID } from './load-task.js';
import type { SimulatedNode } from './simulated-node.js';

export const STEPS_PER_SECOND = 100;
const OWN_CONTAINER_MB = 1024;
/** All at once would put the load a second behind. */
const EARLIER_MAPS_PER_STEP = 250;
const SUCCESS = { state: 'SUCCEEDED', counters: COUNTERS };
const WALL_CLOCK = {
  get nowMs() {
    return Date.now();
  },
};

// These are the hook's.
const OWN_HEARTBEAT_MS = 1000;
const LEAST_SLEEP_SHARE = 0.25;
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

/** What a job needs of the cluster around it, and tells the benchmark. */
export interface Surroundings {
  nodes: readonly SimulatedNode[];
  freePlaces: { node: SimulatedNode; place: number }[];
  random: Random;
  onPlan: (tookMs: number) => void;
  onNewConfiguration: (job: LoadJob, id: string, askedMs: number) => void;
  onReport: () => void;
}

/** A job that heartbeats over its node's connection, at the hook's pace. Containers are granted at once. */
export class LoadJob extends ApplicationMaster {
  ended = false;
  private readonly jvms = new Map<string, ReturnType<typeof jvmOf>>();
  private readonly seenConfigurationIds = new Set<string>();
  /** The running tasks, by the step of each second at which they are looked at. */
  private readonly tasksByStep = Array.from({ length: STEPS_PER_SECOND }, () => new Set<LoadTask>());
  private grantsLeft = 0;
  /** Of the heartbeat that is due or under way. Each job keeps its own time, however late this process is. */
  private heartbeatDueMs: number;
  private awaitsPlan = false;

  constructor(
    readonly id: string,
    readonly shape: JobShape,
    private readonly node: SimulatedNode,
    private readonly around: Surroundings,
  ) {
    const { name, mode } = shape;
    const { map: maps, reduce: reduces } = shape.tasks;
    const properties = { 'yarn.scheduler.minimum-allocation-mb': '128', 'mronline.mode': mode, 'mronline.name': name };
    const description = { name, maximumContainerMb: 8192, properties };
    super({ id, maps, reduces, ownMb: OWN_CONTAINER_MB, splitMb: 128, slowStartMaps: maps, description }, WALL_CLOCK);
    this.heartbeatDueMs = Date.now() + around.random() * OWN_HEARTBEAT_MS;
  }

  /** Tasks report by their own clocks, apart from heartbeats. `part` is the step within the second. */
  step(nowMs: number, part: number): void {
    for (let left = EARLIER_MAPS_PER_STEP; this.launched.length < this.shape.earlierMaps; left--) {
      if (left === 0) return;
      this.end(this.start(this.launchOf('map', this.launched.length)), { ...SUCCESS, node: this.node.name });
    }
    const tasks = this.tasksByStep[part]!;
    for (const task of tasks) {
      if (!task.step(nowMs, this.around.onReport)) continue;
      const { node, place, launch } = task.options;
      node.tasks[place] = undefined;
      this.around.freePlaces.push({ node, place });
      tasks.delete(task);
      this.end(launch, SUCCESS);
    }
    if (this.awaitsPlan || nowMs < this.heartbeatDueMs) return;
    this.awaitsPlan = true;
    this.callMaster();
  }

  protected grant(launch: Launch): Launch | undefined {
    const { freePlaces, random } = this.around;
    const { tasks, taskMs, containers } = this.shape;
    if (this.running.length >= containers || freePlaces.length === 0 || this.grantsLeft-- <= 0) return undefined;
    const at = Math.floor(random() * freePlaces.length);
    const { node, place } = freePlaces[at]!;
    freePlaces[at] = freePlaces.at(-1)!;
    freePlaces.pop();
    launch.report.node = node.name;

    const key = launch.configuration?.id ?? launch.type;
    const jvm = this.jvms.get(key) ?? jvmOf(launch.type, this.settingsOf(launch));
    this.jvms.set(key, jvm);
    const stride = 1 + Math.floor((tasks.map * tasks.reduce) / MOST_PARTITION_SIZES);
    const sampled = launch.type === 'map' && launch.index % stride === 0;
    // Something for searches to find: a map that spills twice takes longer.
    const slowdown = launch.type === 'map' && jvm.settings.sortMb < OUTPUT_MB ? 1.1 : 1;
    const task = new LoadTask({
      launch,
      jvm,
      node,
      place,
      firstRestMs: this.response.reportRestMs,
      durationMs: taskMs * slowdown * (0.6 + 0.8 * random()),
      partitionBytes: Array<number>(sampled ? tasks.reduce : 0).fill(Math.round((OUTPUT_MB * MB) / tasks.reduce)),
    });
    node.tasks[place] = task.container;
    this.tasksByStep[this.launched.length % STEPS_PER_SECOND]!.add(task);
    return launch;
  }

  private callMaster(): void {
    const { node, around, shape } = this;
    const request = this.heartbeat({
      caller: { node: node.name, userId: USER_ID },
      applicationMasterLiveHeapMb: 200,
      clusterNodes: around.nodes.length,
      headroomMb: (shape.containers - this.running.length) * OWN_CONTAINER_MB,
    });
    const encoded = JobReport.encode(request).finish();
    const [askedMs, askedAt] = [Date.now(), performance.now()];
    node.connection.call(HookServiceService.heartbeat.path, [encoded], (reply) => {
      around.onPlan(performance.now() - askedAt);
      const response = reply && Policy.decode(reply);
      if (response) this.hear(response);
      if (response?.descriptionWanted) {
        this.callMaster();
        return;
      }
      const intervalMs = Math.min(response?.heartbeatMs || Infinity, OWN_HEARTBEAT_MS);
      this.heartbeatDueMs = Math.max(this.heartbeatDueMs + intervalMs, Date.now() + intervalMs * LEAST_SLEEP_SHARE);
      this.awaitsPlan = false;
      if (!response) return;
      this.ended = request.finalState !== '';
      for (const { configuration } of response.plans.flatMap(({ slots }) => slots)) {
        if (!configuration || this.seenConfigurationIds.has(configuration.id)) continue;
        this.seenConfigurationIds.add(configuration.id);
        around.onNewConfiguration(this, configuration.id, askedMs);
      }
      // A large job takes some seconds to fill its share, as YARN grants only so much at a time.
      this.grantsLeft = Math.max(24, shape.containers / 10);
      this.followPlans();
    });
  }
}
