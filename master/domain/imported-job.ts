import type { Finding } from './finding.js';
import type { AttemptView, JobSettings, JobSummary } from './views.js';

/** A job from Hadoop's history, in the form the master keeps. */
export interface ImportedJob {
  summary: JobSummary;
  own: JobSettings['own'];
  attempts: AttemptView[];
  findings: Finding[];
  /** Those that hold if the master turns out to have tuned the job: history does not know each attempt's size. */
  findingsIfTuned: Finding[];
  notes: string[];
  /** Whether the job's configuration was read. */
  configured: boolean;
  /** Whether nothing at all was missing or damaged. */
  flawless: boolean;
}
