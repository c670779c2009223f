import type { TaskSettings } from '../../shared/catalogue.js';
import type { Code } from './job.js';

/** The figures from which an initial heap and a container are computed. */
export type UsualNeeds = Pick<
  Needs,
  | 'programHeapMb'
  | 'outsideHeapMb'
  | 'serialOutsideHeapMb'
  | 'unboundedResidentMb'
  | 'peakRssMb'
  | 'residentBesideSortMb'
>;

/** What a stage's tasks were seen to need. Memory figures are maxima: any one task can fail a job. */
export interface Needs {
  tasks: number;
  /** Of an ordinary task. Absent where sizes must rest on the maxima, as after a death. */
  usual?: UsualNeeds;
  /** The tasks were seen from outside, so how their memory divides between heap and the rest is an estimate. */
  estimated?: boolean;
  /** Heap held beside Hadoop's sort or shuffle buffer. */
  programHeapMb: number;
  /** The rest of the process tree: JVM, native memory, child processes. */
  outsideHeapMb: number;
  /** The same under the serial collector, once tasks have run with it. */
  serialOutsideHeapMb?: number;
  /** Address space beside the heap. */
  virtualOutsideHeapMb: number;
  /** The whole process tree less Hadoop's buffer, in tasks whose young generation was left to the JVM. */
  unboundedResidentMb?: number;
  /** The whole process tree. Like the other optional figures, it is absent from lessons that earlier releases stored. */
  peakRssMb?: number;
  /** The same, less the sort buffers. */
  residentBesideSortMb?: number;
  /** The largest container, and the largest heap, in which a task has succeeded. */
  provenContainerMb: number;
  provenHeapMb?: number;
  /** The largest input, and what it put in the sort buffer. */
  inputBytes: number;
  bufferBytes: number;
  /** Records left by the combiner for each one emitted; 1 without a combiner. */
  combinedShare: number;
  /** The largest sort buffer with which that was measured. */
  combinedInMb?: number;
  hasChildProcesses?: boolean;
  /** Of a typical task. Absent where it is not known. */
  cpuMs?: number;
}

/** What measurement has preferred, apart from sizes, which are computed again for each run's input. */
export interface Preferences {
  /** Values that take the place of computed ones. Heap and container size are never among them. */
  values: Partial<TaskSettings>;
  /** Initial heap and container room for the program, as a multiple of the most it was seen to hold. */
  heapMargin: number;
  /** Size the sort buffer for one spill even with a combiner. */
  oneSpill?: boolean;
  /** The job's own settings won. */
  untuned?: boolean;
}

/** What a run leaves to the next run of the same job, for one stage. Plain JSON. */
export interface Lesson {
  needs: Needs;
  preferences: Preferences;
  /** Experiments already lost, by rule. */
  exhausted: string[];
  /** An unfinished test run's state, which only the aggressive strategy reads. */
  search?: unknown;
}

/** `best` and `vertex` are for the user to read: sizes are computed again for each run. */
export type KeptLesson = Lesson & { best: Record<string, string>; vertex?: string };

/** By stage id. */
export type Lessons = Partial<Record<string, KeptLesson>>;

export interface RunCost {
  /** As on a quiet node. */
  workMs: number;
  workGbSeconds: number;
  inputBytes: number;
  /** A digest of all else that bears on the cost, such as the cluster's step and whether tasks may be resized. */
  conditions: string;
}

/** All that is remembered of a recurring job. Plain JSON. */
export interface Memory {
  code: Code;
  lessons: Lessons;
  /** Those with which the last good run started. */
  proven: Lessons;
  /** Of the latest good runs since code or data last changed. */
  costs: RunCost[];
  /** Of the last run that taught it. */
  outputShare?: number;
}
