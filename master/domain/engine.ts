import type { JobProfile, Stage } from './job.js';

export interface Task {
  taskId: string;
  stage: Stage;
}

/** The counters that the monitor reads at an attempt's end. */
export type Counter =
  | 'shuffledBytes'
  | 'shuffledRecords'
  | 'outputBytes'
  | 'outputRecords'
  | 'combineInputRecords'
  | 'combineOutputRecords'
  | 'spilledRecords'
  | 'cpuMs'
  | 'gcMs'
  | 'committedHeapBytes'
  | 'peakRssBytes';

/** How an engine names things. Nothing outside it takes an id apart. */
export interface EngineNames {
  /** These two give undefined for text that names nothing in this job. */
  taskOf(job: JobProfile, taskId: string): Task | undefined;
  taskOfAttempt(job: JobProfile, attemptId: string): (Task & { isFirst: boolean }) | undefined;
  countersOf(stage: Stage): Record<Counter, string>;
}
