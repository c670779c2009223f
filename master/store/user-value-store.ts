import type { TaskSettings } from '../../shared/catalogue.js';
import type { Database } from './database.js';

/** By scope: a stage's id, a task's id, or the id of an attempt that was changed while it ran. */
export type ScopedValues = Map<string, Partial<TaskSettings>>;

/** What users have set through the parameter API. It goes when its job does. */
export class UserValueStore {
  constructor(private readonly database: Database) {}

  /** Replaces the values of these scopes, all or none. */
  save(jobId: string, scopes: ScopedValues): void {
    const replace = this.database.prepare('INSERT OR REPLACE INTO user_values VALUES (?, ?, ?)');
    this.database.transaction(() => {
      for (const [scope, values] of scopes) replace.run(jobId, scope, JSON.stringify(values));
    })();
  }

  load(jobId: string): ScopedValues {
    const rows = this.database.prepare('SELECT scope, settings FROM user_values WHERE job_id = ?').raw().all(jobId);
    return new Map(
      (rows as [string, string][]).map(([scope, text]) => [scope, JSON.parse(text) as Partial<TaskSettings>]),
    );
  }
}
