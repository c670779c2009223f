import type { SchedulerLimits } from '../../shared/constraints.js';
import type { FailureCause } from '../../shared/failure.js';
import type { TaskType } from '../../shared/hadoop-ids.js';
import type { Goal, Mode } from '../../shared/job-options.js';
import type { Finding } from './finding.js';

// The JSON of /api/v1, which the commands print too. Times are milliseconds since the epoch.

/** `UNKNOWN`: its ApplicationMaster fell silent before it reported an end, and YARN cannot tell either. */
export type JobState = 'RUNNING' | 'SUCCEEDED' | 'FAILED' | 'KILLED' | 'UNKNOWN';
export const END_STATES: readonly JobState[] = ['SUCCEEDED', 'FAILED', 'KILLED'];

export type ContainerRole = TaskType | 'master';

export interface JobSummary {
  id: string;
  name: string;
  user: string;
  queue: string;
  state: JobState;
  mode: Mode;
  goal: Goal;
  runId?: string;
  /** Its entry under /api/v1/recurring, which may since have been forgotten. */
  recurringId?: string;
  startMs: number;
  /** So far, while it runs. */
  durationMs: number;
  /** Present where its ApplicationMaster fell silent. Its state is then YARN's, and its counts and costs stop here. */
  lastHeardMs?: number;
  maps: number;
  reduces: number;
  /** Tasks that have succeeded, each counted once. A map whose output is lost leaves the count until it has run again. */
  completedMaps: number;
  completedReduces: number;
  forgivenAttempts: number;
  /** Memory reserved over time, the ApplicationMaster's included. */
  gbSeconds: number;
  /** The tasks' part of it. */
  taskGbSeconds: number;
  /** What the tasks' process trees had resident. */
  residentGbSeconds: number;
  /** What the same attempts, taking the same time, would have reserved at the job's own size. An estimate. */
  ownSizeGbSeconds: number;
  spilledRecords: number;
  /** Present where the job failed after an attempt had died under our settings. No saving is then claimed. */
  harm?: string;
  /** Why its containers, or those of one task type, kept their size, and what resizing would have saved. */
  notResized?: string;
  /** Known from Hadoop's history alone, where an attempt's peak memory stands for its whole life. */
  imported?: boolean;
  /** The containers whose size its history lacks. A size or a total of the tasks that needs one is 0. */
  unknownSizes?: ContainerRole[];
  /** Once its history is imported. */
  findingCount?: number;
  /** The largest estimated saving among its findings. */
  advisedGbSeconds?: number;
}

export interface DecisionView {
  timeMs: number;
  rule: string;
  taskType?: TaskType;
  message: string;
  evidence?: Record<string, number | string>;
}

export interface ConfigurationView {
  id: string;
  taskType: TaskType;
  label: string;
  /** The values that differ from the job's own, by parameter name. */
  changes: Record<string, string>;
}

export interface AttemptView {
  id: string;
  taskType: TaskType;
  node: string;
  /** `unknown`: it was running when last heard of, and its time and cost stop there. */
  state: 'running' | 'succeeded' | 'failed' | 'killed' | 'forgiven' | 'unknown';
  cause?: FailureCause;
  /** Our settings or its smaller container may have caused its death. */
  diedUnderOurSettings?: boolean;
  /** The same for attempts that threw the same error. */
  errorId?: string;
  /** Empty for the job's own settings. */
  configurationId: string;
  startMs: number;
  durationMs: number;
  /** At its end. */
  containerMb: number;
  /** Averaged over its time, where its container was resized as it ran. */
  meanContainerMb?: number;
  heapMb: number;
  peakRssMb: number;
  liveHeapMb: number;
  cpuMs: number;
  gcMs: number;
  inputBytes: number;
  spilledRecords: number;
  /** What the task reported running with, where that differs from the job's own; by parameter name. */
  ranWith: Record<string, string>;
}

/** What an export has to know of a type of task and of its cluster. */
export interface StandaloneTraits {
  /** Whether JVM flags in the tasks' environment would reach their JVM, and no other. */
  takesJvmFlags: boolean;
  /** Whether a container that holds what they have resident would be both granted and enough. */
  shrinks: boolean;
  limits: SchedulerLimits;
}

export interface JobSettings {
  own: Record<TaskType, Record<string, string>>;
  /** The changes that the tuner thinks best. Absent for a type of which it has measured nothing, and once the job has failed or been killed. */
  best: Partial<Record<TaskType, Record<string, string>>>;
  /** Absent from imported jobs, and from those that an earlier release stored. */
  standalone?: Record<TaskType, StandaloneTraits>;
  /** What made the job, if that runs several jobs on one command's options. */
  chainingTool?: string;
  /** In a test run only. */
  search?: Partial<Record<TaskType, SearchView>>;
}

/** From the job's history, once that is imported. */
export interface Diagnosis {
  findings: Finding[];
  /** What was missing or left out, as sentences. */
  notes: string[];
}

export interface JobDetail extends JobSummary, Partial<Diagnosis> {
  /** How many jobs its `mronline run` has started, itself included. */
  jobsInRun?: number;
  /** For a job that succeeded without `mronline run`: another such job of its user, which ran at about the same time. */
  adjoiningJobId?: string;
  settings: JobSettings;
  decisions: DecisionView[];
  configurations: ConfigurationView[];
  attempts: AttemptView[];
}

export interface ContainerView {
  id: string;
  jobId: string;
  /** Empty for an ApplicationMaster or another framework's container. */
  attemptId: string;
  cpuCores: number;
  rssMb: number;
  /** Known for the containers of jobs that report to the master. */
  containerMb?: number;
  /** Absent where the agent may not read them. */
  readBytesPerSecond?: number;
  writtenBytesPerSecond?: number;
}

export interface NodeView {
  node: string;
  /** Its agent has stopped reporting; the figures are its last. */
  quiet: boolean;
  lastSeenMs: number;
  cores: number;
  cpuBusyShare: number;
  memoryTotalMb: number;
  memoryAvailableMb: number;
  diskReadBytesPerSecond: number;
  diskWrittenBytesPerSecond: number;
  networkReceivedBytesPerSecond: number;
  networkSentBytesPerSecond: number;
  /** The agent's. This and `natsConnected` are absent for an agent too old to say. */
  release?: string;
  natsConnected?: boolean;
  /** How far the node's clock is ahead of the master's. */
  clockOffsetMs?: number;
  /** Absent for an agent without credentials. */
  certificateExpiresMs?: number;
  agentProblems: string[];
  containers: ContainerView[];
}

export interface TrialView {
  /** Also the label of its configuration. */
  label: string;
  /** Lower is better. Absent until it is measured; for a killed trial, what it had cost so far. */
  cost?: number;
  state: 'pending' | 'measured' | 'failed' | 'killed' | 'withdrawn';
}

/** A test run's search for one task type. */
export interface SearchView {
  name: string;
  /** This run's, in the order they were asked. */
  trials: TrialView[];
  /** False where the next test run would go on searching. */
  done: boolean;
  /** The share of a task's cost that the best settings save over the job's own, with a 90% interval. */
  gain?: { estimate: number; low: number; high: number };
}
