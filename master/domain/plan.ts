import type { TaskType } from '../../shared/mapreduce/ids.js';
import type { Attempt, Choice } from './attempt.js';
import type { Stage } from './job.js';
import type { CoreClaim, Decision, Holding } from './situation.js';

/** Fresh tasks to start. An absent choice means the job's own settings. */
export interface Batch<Settings = Choice> {
  choice?: Settings;
  /** Beyond those that have a container already. Infinity for all the rest. */
  count: number;
  /** Particular tasks, in place of whichever Hadoop picks. `count` is then 0. */
  taskIds?: string[];
  /** Told once a task has started with the choice as it stands, or at once for particular tasks. */
  reasons?: Decision[];
}

export interface ResizePlan {
  /** Named until YARN has made each. */
  resizes: { attemptId: string; containerMb: number }[];
  /** The sizes below which tasks are to be held from now on. */
  limits: { attempt: Attempt; limitMb: number }[];
  abandonedAttemptIds: string[];
  /** YARN serves a job's asks before its increases, so while one of those is overdue there are to be none. */
  withholdsAsks: boolean;
}

/** How many tasks of a stage may start. The more generous of the two figures holds. */
export interface Room {
  /** For as long as the plan stands: the containers that may be starting or running. Infinity for no limit. */
  atOnce: number;
  /** Once, whatever runs: the containers that may be taken from here on. */
  now: number;
}

export interface StageLaunches {
  stage: Stage;
  room: Room;
  /** In the order in which they take that room. */
  batches: Batch[];
  /** Each names one task, whose waiting retry needs no room. */
  retries: Batch[];
  liveChanges: boolean;
  /** Whether the tuner wants to hear of each success at once. */
  awaitsEnds: boolean;
  /** The same for the last reports of the tasks that start now. */
  awaitsTaskReports: boolean;
  /** Whether a task that runs out of heap would be given more. */
  rescues: boolean;
}

export interface ApplicationMasterPlan {
  containerMb: number;
  ownMb: number;
  stepMb: number;
  /** Whether its garbage is collected before that fills the container. */
  collects: boolean;
  /** Whether YARN would kill it for outgrowing the container. */
  enforced: boolean;
}

export interface JobPlan extends ResizePlan {
  /** Absent where it is to have the job's own size. */
  applicationMaster?: ApplicationMasterPlan;
  /** Absent while new tasks are left to Hadoop. */
  launches?: StageLaunches[];
  claim: CoreClaim;
  holding: Holding;
  avoidedHosts: string[];
  /** 0 for the job's own. */
  heartbeatMs: number;
  /** Whether the job's news is wanted within a moment, and not every few seconds. */
  followsClosely: boolean;
  wrapsTasks: boolean;
  sortsByPrefix: boolean;
  archivesClasses: boolean;
  holdsSpeculation: boolean;
  /** 0 leaves idle containers to the job's own rule. */
  idleReleaseMs: number;
}

export interface NamedChoice {
  id: string;
  type: TaskType;
  /** Where its stage has a name, the values that differ from that stage's own. */
  named?: { stage: string; changes: Record<string, string> };
  choice: Choice;
}
