import type { TaskType } from '../../shared/hadoop-ids.js';
import type { Mode } from '../../shared/job-options.js';

// The JSON of /api/v1/recurring. Times are milliseconds since the epoch.

export interface RecurringRun {
  /** The job's id. */
  id: string;
  state: 'SUCCEEDED' | 'FAILED' | 'KILLED';
  startMs: number;
  durationMs: number;
  gbSeconds: number;
  inputBytes: number;
  mode: Mode;
  /** Whether it started from what earlier runs taught. */
  usedLessons: boolean;
  /** What it did to the lessons. `relearned`: code or data had changed. `ignored`: nothing. */
  outcome: 'learned' | 'relearned' | 'rolled-back' | 'ignored';
}

/** `GET /api/v1/recurring` answers `{ recurring: RecurringSummary[] }`, latest first. */
export interface RecurringSummary {
  id: string;
  user: string;
  /** `mronline.name`, or else the latest run's name. */
  name: string;
  /** Runs recorded so far, of which only the latest are kept. */
  runCount: number;
  lastRun?: RecurringRun;
  /** A run that has not succeeded since an attempt of it died under our settings. Later runs are only watched. */
  harmedJobId?: string;
}

export interface LessonView {
  /** Heap held beside Hadoop's buffers. */
  programHeapMb: number;
  /** The rest of the process tree. */
  outsideHeapMb: number;
  /** The two figures come from the resident memory of a run that was only watched. */
  estimated?: boolean;
  /** The changes thought best for the input of the run that taught it, by parameter name. */
  best: Record<string, string>;
}

/** `GET /api/v1/recurring/ID` */
export interface RecurringDetail extends RecurringSummary {
  /** Oldest first. */
  runs: RecurringRun[];
  lessons: Partial<Record<TaskType, LessonView>>;
  /** Values that the user has fixed for every run, by parameter name. */
  pinned: Record<string, string>;
  /** Parameters that keep the job's own value. */
  excluded: string[];
}
