import type { TaskType } from '../../shared/mapreduce/ids.js';
import type { Attempt, Choice } from './attempt.js';
import type { Stage } from './job.js';
import type { CoreClaim, Decision } from './situation.js';

/** Fresh tasks to start. An absent choice means the job's own settings. */
export interface Batch<Settings = Choice> {
  choice?: Settings;
  count: number;
  /** Particular tasks, in place of whichever Hadoop picks. `count` is then 0. */
  taskIds?: string[];
  /** Told to the user only if the choice is launched as it stands. */
  reasons?: Decision[];
}

export interface ResizePlan {
  /** Named until YARN has made each. */
  resizes: { containerId: string; containerMb: number }[];
  /** The sizes below which tasks are to be held from now on. */
  limits: { attempt: Attempt; limitMb: number }[];
  abandonedAttemptIds: string[];
  /** YARN serves a job's asks before its increases, so while one of those is overdue there are to be none. */
  withholdsAsks: boolean;
}

export interface StageLaunches {
  stage: Stage;
  batches: Batch[];
  liveChanges: boolean;
}

export interface JobPlan extends ResizePlan {
  /** Absent while new tasks are left to Hadoop. */
  launches?: StageLaunches[];
  claim: CoreClaim;
  avoidedHosts: string[];
  /** 0 for the job's own. */
  heartbeatMs: number;
  wrapsTasks: boolean;
  sortsByPrefix: boolean;
  archivesClasses: boolean;
  holdsSpeculation: boolean;
}

export interface NamedChoice {
  id: string;
  type: TaskType;
  choice: Choice;
}
