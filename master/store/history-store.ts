import { setImmediate as yieldTurn } from 'node:timers/promises';
import { changesJobs } from '../../shared/job-options.js';
import { maximum } from '../../shared/statistics.js';
import type { ImportedJob } from '../history/imported-job.js';
import { missedAttempts } from '../jobs/unseen-end.js';
import type { Diagnosis } from '../views.js';
import type { Database } from './database.js';
import { ATTEMPTS_PER_TURN, type JobStore } from './job-store.js';
import { KnowledgeStore } from './knowledge-store.js';

/** `diagnosed`: the master had its own record of the job, which gained the findings. */
export type ImportOutcome = 'added' | 'diagnosed' | 'known';

const UNSEEN_END =
  "The master did not see this job end. Its totals stop where the master last heard, and later attempts are from Hadoop's history, which gives each the job's own size.";

/** What Hadoop's history adds to the record of jobs. Its rows go when their job does. */
export class HistoryStore {
  constructor(
    private readonly database: Database,
    private readonly jobs: JobStore,
    private readonly knowledge: KnowledgeStore,
  ) {}

  /** A history that was cut short does not count, since a whole one may follow. */
  isKnown(jobId: string): boolean {
    return this.database.prepare('SELECT 1 FROM imports WHERE job_id = ? AND whole').get(jobId) !== undefined;
  }

  knownIds(): string[] {
    return this.database.prepare('SELECT job_id FROM imports WHERE whole').pluck().all() as string[];
  }

  diagnosis(jobId: string): Diagnosis | undefined {
    const text = this.database.prepare('SELECT diagnosis FROM imports WHERE job_id = ?').pluck().get(jobId);
    return text === undefined ? undefined : (JSON.parse(text as string) as Diagnosis);
  }

  /** A job counts as imported only once all of it is written, so an import that was cut off can be repeated. */
  async add(job: ImportedJob, nowMs: number): Promise<ImportOutcome> {
    const { id, state } = job.summary;
    const whole = state !== 'UNKNOWN';
    if (this.isKnown(id) || (!whole && this.diagnosis(id))) return 'known';
    const stored = this.jobs.summary(id);
    const ours = stored?.imported ? undefined : stored;
    const tuned = ours !== undefined && changesJobs(ours.mode);
    const findings = tuned ? job.findingsIfTuned : job.findings;
    // A master that was away when the job ended has heard neither the end nor the last attempts.
    const unfinished =
      whole && (ours?.state === 'RUNNING' || ours?.state === 'UNKNOWN' || ours?.lastHeardMs !== undefined);
    const { durationMs, completedMaps, completedReduces, harm } = job.summary;
    if (unfinished) this.knowledge.markHarmed(id, harm !== undefined);
    const summary = {
      ...(ours ?? job.summary),
      ...(unfinished && { state, durationMs, completedMaps, completedReduces, lastHeardMs: undefined }),
      ...(unfinished && harm !== undefined && { harm, ownSizeGbSeconds: ours.taskGbSeconds }),
      findingCount: findings.length,
      // Each saving is of one finding alone, so they do not add up. That of an error is the whole lost run.
      advisedGbSeconds: maximum(findings.map(({ severity, saving }) => (severity === 'error' ? 0 : saving.gbSeconds))),
    };
    const settings = (ours && this.jobs.settings(id)) ?? { own: job.own, best: {} };
    const missed = unfinished ? missedAttempts(this.jobs, ours, job.attempts) : [];
    const attempts = ours ? missed : job.attempts;
    const notes = unfinished ? [...job.notes, UNSEEN_END] : job.notes;
    for (let from = 0; ; from += ATTEMPTS_PER_TURN) {
      const part = attempts.slice(from, from + ATTEMPTS_PER_TURN);
      const last = part.length < ATTEMPTS_PER_TURN;
      // Our record stays unfinished until the last part, so that a repeat still adds the rest.
      const soFar = last ? summary : (ours ?? summary);
      this.jobs.save({ summary: soFar, settings, attempts: part, configurations: [], decisions: [] });
      if (last) break;
      await yieldTurn();
    }
    this.database
      .prepare('INSERT OR REPLACE INTO imports VALUES (?, ?, ?, ?)')
      .run(id, nowMs, Number(whole), JSON.stringify({ findings, notes } satisfies Diagnosis));
    return ours ? 'diagnosed' : 'added';
  }
}
