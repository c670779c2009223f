import { MronlineError } from '../../shared/errors.js';
import type { AttemptView } from '../domain/views.js';
import { Tables } from './tables.js';

export type AttemptKey = Pick<AttemptView, 'id' | 'startMs' | 'configurationId'>;

/** Reads a job's attempts without holding the text of them all. */
export class AttemptReader extends Tables {
  *all(jobId: string): Iterable<AttemptView> {
    const query = this.database.prepare<[string], string>('SELECT attempt FROM attempts WHERE job_id = ? ORDER BY id');
    for (const text of query.pluck().iterate(jobId)) yield JSON.parse(text) as AttemptView;
  }

  /** Gives a function from an attempt's id to its JSON, as stored. */
  textsOf(jobId: string): (attemptId: string) => string {
    const query = this.database
      .prepare<[string, string], string>('SELECT attempt FROM attempts WHERE job_id = ? AND id = ?')
      .pluck();
    return (attemptId) => {
      const text = query.get(jobId, attemptId);
      if (text === undefined) throw new MronlineError('not-found', `${jobId} was removed while it was being read`);
      return text;
    };
  }
}
