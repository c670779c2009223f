import type { TaskType } from '../../shared/mapreduce/ids.js';
import type { AttemptView, ContainerView, JobDetail, JobSummary, NodeView } from '../domain/views.js';

// What the dashboard's pages are drawn from. Each is bounded, whatever the size of the job.

/** The attempts of one task type, or one vertex, that ran with one configuration. Figures are medians of those that succeeded, or 0 if unknown. */
export interface AttemptGroup {
  taskType: TaskType;
  vertex?: string;
  configurationId: string;
  settingsUnknown?: boolean;
  label: string;
  changes: Record<string, string>;
  attempts: number;
  died: number;
  containerMb: number;
  peakRssMb: number;
  /** Not a median, and of all attempts. */
  largestPeakRssMb: number;
  durationMs: number;
}

export type Bar = Pick<
  AttemptView,
  'id' | 'node' | 'state' | 'cause' | 'startMs' | 'durationMs' | 'containerMb' | 'peakRssMb'
> & {
  /** An index into the page's groups. */
  group: number;
};

export interface JobPage extends Omit<JobDetail, 'attempts' | 'configurations'> {
  /** The lines of its summary. */
  tasksHad: string[];
  groups: AttemptGroup[];
  attemptCount: number;
  /** By start. Of a large job: failures, the longest attempts and an even sample of the rest. */
  bars: Bar[];
  /** The job's export, as flags and as a file for -conf, or else as Hive's `set` lines. */
  toCopy: { flags: string; xml: string; set?: string; notes: string[] };
}

export interface JobTotals {
  name: string;
  jobs: number;
  /** Whether the costs of some of them stop where they were last heard. */
  partial?: boolean;
  /** Of tasks' containers. */
  reservedGbSeconds: number;
  /** Those whose memory was sampled. */
  sampledJobs: number;
  /** Reserved and not resident, in those jobs. */
  unusedGbSeconds: number;
  /** An estimate: see `ownSizeGbSeconds` and `applicationMasterSavedGbSeconds`. */
  savedGbSeconds: number;
}

export interface JobsPage {
  jobs: JobSummary[];
  offset: number;
  /** Of all that match, as are the next two. */
  total: JobTotals;
  users: JobTotals[];
  queues: JobTotals[];
  /** Those of all stored jobs. */
  choices: { user: string[]; queue: string[] };
}

export interface NodeRow extends Omit<NodeView, 'containers'> {
  /** Unknown on a quiet node. */
  containerCount?: number;
  /** What it is short of. */
  hot?: 'cpu' | 'memory';
}

export interface LoadPoint {
  timeMs: number;
  cpuShare: number;
  memoryShare: number;
}

export const [FIRST_CONTAINERS, MOST_CONTAINERS] = [40, 500];

export interface ContainerRow extends ContainerView {
  node: string;
  /** While its job runs. */
  jobName?: string;
}

export interface ClusterPage {
  nodeCount: number;
  quietCount: number;
  hotCount: number;
  /** On the nodes that report. */
  containerCount: number;
  /** The same counts, of the nodes that match the search. */
  matching: { nodeCount: number; quietCount: number; containerCount: number };
  offset: number;
  /** Quiet and hot nodes first. */
  nodes: NodeRow[];
  /** On the nodes that match, fullest first. */
  containers: ContainerRow[];
  /** The last ten minutes, over the nodes that report. */
  load: LoadPoint[];
}
