import type { TaskSettings } from '../../shared/catalogue.js';
import { Tables } from './tables.js';

/** By scope: a stage's id, a task's id, or the id of an attempt that was changed while it ran. */
export type ScopedValues = Map<string, Partial<TaskSettings>>;

/** What users have set through the parameter API. It goes when its job does. */
export class UserValueStore extends Tables {
  /** Replaces the values of these scopes, all or none. */
  save(jobId: string, scopes: ScopedValues): void {
    const replace = 'INSERT OR REPLACE INTO user_values VALUES (?, ?, ?)';
    this.atomically(() => {
      for (const [scope, values] of scopes) this.run(replace, jobId, scope, JSON.stringify(values));
    });
  }

  load(jobId: string): ScopedValues {
    const query = 'SELECT json_array(scope, json(settings)) FROM user_values WHERE job_id = ?';
    return new Map(this.rows<[string, Partial<TaskSettings>]>(query, jobId));
  }
}
