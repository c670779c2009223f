import type { Field, TaskSettings } from '../../shared/catalogue.js';
import type { SchedulerLimits } from '../../shared/constraints.js';
import type { FailureCause } from '../../shared/failure.js';
import type { ShuffleState, SortBufferState } from '../../shared/generated/mronline/v1/hook.js';
import type { TaskType } from '../../shared/hadoop-ids.js';
import type { JobOptions } from '../../shared/job-options.js';

/** What a job's configuration and code say against treating its tasks of one type freely. */
export interface Cautions {
  /** Why a task must not run twice, as a clause for the user; absent when it may. */
  runsOnceBecause?: string;
  /** Whether there is such a reason, and `--repeatable` would lift it. */
  liftedByRepeatable: boolean;
  /** Its tasks start other programs. */
  startsChildren: boolean;
  /** What its tasks write may depend on the largest heap that the JVM reports, as Parquet's row groups do. */
  sizesByHeap: boolean;
  /** More of its tasks at once could overload something that we cannot see. */
  reachesOutside: boolean;
}

export interface TaskProfile extends Cautions {
  count: number;
  /** What the job would run with untuned. */
  own: TaskSettings;
  /** Final, pinned by the user, or set by JVM options that ours would clash with. */
  fixed: ReadonlySet<Field>;
  /** Whether its own JVM options set -XX:MaxDirectMemorySize. */
  limitsDirectMemory: boolean;
}

/** What is known of a job before any task has run. */
export interface JobProfile {
  id: string;
  user: string;
  name: string;
  queue: string;
  startMs: number;
  options: JobOptions;
  tasks: Record<TaskType, TaskProfile>;
  inputBytes: number;
  largestSplitBytes: number;
  applicationMasterMb: number;
  hadoopVersion: string;
  /** What made it, if that runs several jobs on one command's options. */
  chainingTool?: string;
  /** False where more tasks at once could overload something we cannot see. */
  staysInCluster: boolean;
  /** Whether the job itself caps how many of its tasks run at once. */
  limitsRunningTasks: boolean;
  /** Whether the user has fixed when reducers start. */
  slowStartFixed: boolean;
  /** Why nothing may be changed; absent when the job is tuned. */
  watchOnlyBecause?: string;
}

export interface ClusterTraits {
  limits: SchedulerLimits;
  schedulesVcores: boolean;
  /** Whether a NodeManager kills a container that outgrows its size. Stock YARN does not. */
  enforcesMemory: boolean;
  /** Whether cgroups enforce that, so that the kernel kills one process where YARN would end the whole container. */
  killsOneProcess: boolean;
  /** Virtual memory allowed per MB of container; absent where it is not checked. */
  virtualRatio?: number;
  /** Whether the scheduler resizes running containers. The Fair Scheduler does not. */
  growsContainers: boolean;
  /** What a NodeManager hands out in all. */
  nodeMb: number;
}

/** Settings for a task, with the name of the trial or role they play. */
export interface Proposal {
  label: string;
  settings: TaskSettings;
}

/** A proposal that a task may be launched with. */
export interface Choice extends Proposal {
  /** Whether a death under it is ours to forgive. */
  forgivable: boolean;
  /** Whether its container follows its use as it runs. */
  resizable?: boolean;
}

/** Samples, task reports and counters for one attempt. Figures not yet known are 0. */
export interface Attempt {
  id: string;
  taskId: string;
  type: TaskType;
  index: number;
  node: string;
  containerId: string;
  /** Absent for the job's own settings. */
  choice?: Choice;
  configurationId: string;
  /** What it really runs with, live changes and its container's present size included. */
  settings: TaskSettings;
  /** What YARN has reserved for it, averaged over its time so far. */
  meanContainerMb: number;
  /** Whether the task itself has reported its settings. Nothing is learned from it otherwise. */
  confirmed: boolean;
  /** Of a job that is only watched: it has the job's own settings, and none of our code to report its heap. */
  seenFromOutside: boolean;
  /** `forgiven`: died under our settings, and counted by Hadoop as killed. */
  state: 'running' | 'succeeded' | 'failed' | 'killed' | 'forgiven';
  cause?: FailureCause;
  /** Our settings or its smaller container may have caused its death, forgiven or not. */
  diedUnderOurSettings: boolean;
  errorId?: string;
  startMs: number;
  /** So far, while it runs. */
  durationMs: number;
  /** A map's split, or a reducer's shuffled bytes. */
  inputBytes: number;
  /** Before the combiner. */
  mapOutputBytes: number;
  mapOutputRecords: number;
  combineInputRecords: number;
  combineOutputRecords: number;
  reduceInputRecords: number;
  spilledRecords: number;
  cpuMs: number;
  gcMs: number;
  liveHeapMb: number;
  committedHeapMb: number;
  nonHeapMb: number;
  peakRssMb: number;
  meanRssMb: number;
  peakVirtualMb: number;
  /** The last few seconds' samples of the whole process tree, oldest first. */
  recentRssMb: number[];
  cpuCores: number;
  hasChildProcesses: boolean;
  /** By the master's clock. */
  sampledAtMs: number;
  /** The name of the agent that samples it; empty until one has. */
  sampledBy: string;
  /** Whether its JVM was stopped then. */
  stopped: boolean;
  nodeIsShortOfMemory: boolean;
  /** The container size below which it says it is held; 0 where nothing holds it. */
  holdLimitMb: number;
  usesClassArchive: boolean;
  /** Mean threads wanting each core of its node while it ran, at least 1. */
  contention: number;

  /** The task's own clock at its last report. */
  reportedAtMs: number;
  sortBuffer?: SortBufferState;
  shuffle?: ShuffleState;
}

export interface Phase {
  /** Fresh tasks for which Hadoop is asking. */
  waiting: number;
  /** Tasks that will not run again, those that failed for good or were killed included. */
  completed: number;
  succeeded: number;
  retryingTaskIds: readonly string[];
  /** Containers granted but not yet launched; undefined for the job's own settings. */
  starting: readonly (Choice | undefined)[];
  running: readonly Attempt[];
  /** In the order they ended. It only grows, but of successes before the last 512 only the state is kept. */
  ended: readonly Attempt[];
  /** The latest successes under the job's own settings, however long ago they ran. */
  baseline: readonly Attempt[];
  /** The newest attempt of each task that has had one, by task id. */
  latest: ReadonlyMap<string, Attempt>;
}

export interface NodeLoad {
  node: string;
  host: string;
  /** NodeManagers on one machine share its cores and memory. */
  machine: string;
  cores: number;
  cpuBusyShare: number;
  /** Cores in use by this node's containers, of every job. */
  containerCores: number;
  memoryTotalMb: number;
  memoryAvailableMb: number;
}

/** A job's part in the use of spare cores, or the sum of several jobs' parts. */
export interface CoreClaim {
  /** Jobs that would start more tasks if they had the cores. */
  jobs: number;
  /** Cores for tasks that are asked for or too young to show in samples. */
  cores: number;
  /** Cores that samples show in use by tasks beyond those that would run untuned. */
  usedCores: number;
}

/** Everything that the tuner may look at in one pass. */
export interface Situation {
  nowMs: number;
  job: JobProfile;
  cluster: ClusterTraits;
  /** Nodes whose agents are reporting. */
  nodes: readonly NodeLoad[];
  clusterNodes: number;
  /** YARN applications of any kind that have a container on those nodes. */
  applications: number;
  /** Of all other tuned jobs. */
  othersClaim: CoreClaim;
  headroomMb: number;
  /** False until the ResourceManager has first answered the job. */
  knowsHeadroom: boolean;
  phases: Record<TaskType, Phase>;
  /** Uncompressed output for each reducer, summed over the maps that reported it. */
  partitions: { maps: number; splitBytes: number; bytes: readonly number[] };
}

export interface Decision {
  rule: string;
  taskType?: TaskType;
  /** One or two sentences for the user. */
  message: string;
  evidence?: Record<string, number | string>;
}

/** Records a decision. One that repeats the last of its rule and task type is dropped. */
export type Explain = (decision: Decision) => void;
