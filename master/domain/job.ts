import type { Field, TaskKind, TaskSettings } from '../../shared/catalogue.js';
import type { JobOptions, Mode } from '../../shared/job-options.js';
import { sum } from '../../shared/statistics.js';
import type { SizeKeys } from './views.js';

/** What a job's configuration and code say against treating a stage's tasks freely. */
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

/** One stage's output on its way to another. Tasks at its start have a sort buffer, and at its end a shuffle buffer. */
export interface Edge {
  fromStageId: string;
  toStageId: string;
  /** It has neither buffer. */
  unsorted?: true;
}

/** The tasks of a job that run the same code. */
export interface Stage extends TaskKind, Cautions {
  /** Lower-case letters and digits, the same in each run of the job. They mean nothing outside its engine. */
  id: string;
  /** What users call it, and its number in its tasks' ids, where the job's stages are not one of each type. */
  name?: string;
  number?: number;
  /** Whether it reads the job's input. Absent where just the stages without inputs do. */
  readsInput?: boolean;
  inputs: readonly Edge[];
  outputs: readonly Edge[];
  count: number;
  /** Until its engine has settled `count`, as the job runs. */
  awaitsCount?: boolean;
  /** What the job would run with untuned. */
  own: TaskSettings;
  /** Final, pinned by the user, or set by JVM options that ours would clash with. */
  fixed: Set<Field>;
  /** Whether its own JVM options set -XX:MaxDirectMemorySize. */
  limitsDirectMemory: boolean;
  /** Its engine would take the heap from our container's size, so the job's own has to be named. */
  heapFollowsContainer?: boolean;
  /** What its tasks hold follows the data, and no guess is safe. */
  hasUnknownNeed?: boolean;
}

/** What a lesson is only true of. */
export interface Code {
  jar: number;
  scripts: string;
  settings: string;
  goal: string;
}

export interface ApplicationMasterTraits {
  /** Why it keeps its size on any cluster, as a clause. */
  fixedBecause?: string;
  /** Why it must not be small where YARN kills for memory, as a clause. */
  atRiskBecause?: string;
  /** Whether a garbage collection makes its process shrink. */
  givesMemoryBack: boolean;
  /** That one task may have. */
  mostCounters: number;
}

/** What is known of a job before any task has run. */
export interface JobProfile {
  id: string;
  engine: string;
  /** The same for each run of one user's job. */
  kind: string;
  code: Code;
  user: string;
  /** The application's owner, where that runs the job for `user`. */
  runAs?: string;
  name: string;
  queue: string;
  startMs: number;
  /** When YARN took the application, where its ApplicationMaster runs this job alone. */
  submitMs?: number;
  options: JobOptions;
  /** Each after those that feed it. */
  stages: readonly Stage[];
  inputBytes: number;
  largestSplitBytes: number;
  applicationMasterMb: number;
  /** Absent where the ApplicationMaster cannot be resized while it runs. */
  applicationMaster?: ApplicationMasterTraits;
  hadoopVersion: string;
  /** What made it, if that is a tool that we know. */
  tool?: string;
  /** What made it, if that runs several jobs on one command's options. */
  chainingTool?: string;
  /** Settings of the whole job that are only shown. */
  jobWide?: Record<string, string>;
  /** False where more tasks at once could overload something we cannot see. */
  staysInCluster: boolean;
  /** Whether the job itself caps how many of its tasks run at once. */
  limitsRunningTasks: boolean;
  mayRunInApplicationMaster: boolean;
  /** Whether the user has fixed when a stage starts, against those that feed it. */
  slowStartFixed: boolean;
  /** Whether its ApplicationMaster outlives it, and may run a job of its kind any number of times. */
  inSession?: boolean;
  /** Whether its input is known only once it has been read, and each run's filters let another share of it pass. */
  inputKnownLate?: boolean;
  /** Present where a container runs one task after another, of any stage. */
  sharedContainers?: {
    mayReleaseIdle: boolean;
    reuseIsOn: boolean;
    /** Whether its tasks only start containers for later jobs, one each. */
    onlyStartsThem: boolean;
  };
  /** Where its engine has several keys for a task's size, those that it went by. */
  sizeKeys?: SizeKeys;
  /** Why nothing may be changed; absent when the job is tuned. */
  watchOnlyBecause?: string;
}

export const watchedForMode = (mode: Mode) => `the mode is ${mode}`;

export const taskCountOf = (stages: readonly Stage[]) => sum(stages.map(({ count }) => count));

/** A value for each stage of a job, and the function that finds it. */
export function perStage<Value>({ stages }: JobProfile, create: (stage: Stage) => Value): PerStage<Value> {
  const values = new Map(stages.map((stage) => [stage.id, create(stage)]));
  return ({ id }) => {
    const value = values.get(id);
    if (value === undefined) throw new Error(`the job has no stage ${id}`);
    return value;
  };
}

export type PerStage<Value> = (stage: Pick<Stage, 'id'>) => Value;

/** Whether it reads the job's input. */
export const isSource = ({ inputs, readsInput }: Stage) => readsInput ?? inputs.length === 0;

export const sortedCount = (edges: readonly Edge[]) =>
  edges.reduce((count, { unsorted }) => count + Number(!unsorted), 0);

export function stagesFeeding({ stages }: JobProfile, { inputs }: Stage): Stage[] {
  return stages.filter(({ id }) => inputs.some(({ fromStageId }) => fromStageId === id));
}

export function stagesFedBy({ stages }: JobProfile, { outputs }: Stage): Stage[] {
  return stages.filter(({ id }) => outputs.some(({ toStageId }) => toStageId === id));
}
