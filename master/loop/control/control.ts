import type { Logger } from 'pino';
import { z } from 'zod';
import { messageOf, MronlineError } from '../../../shared/errors.js';
import type { Attempt } from '../../domain/attempt.js';
import type { AuditLog } from '../../store/audit-log.js';
import type { Database } from '../../store/database.js';
import { FailureWatch } from './failure-watch.js';
import { type Rollout, RolloutSchema } from './rollout.js';

export const ControlStateSchema = z.object({
  pause: z.object({ by: z.string(), reason: z.string(), sinceMs: z.number() }).optional(),
  rollout: RolloutSchema.prefault({}),
});
export type ControlState = z.infer<typeof ControlStateSchema>;

export interface ControlOptions {
  database: Database;
  audit: AuditLog;
  now: () => number;
  log: Logger;
}

const THE_MASTER = 'the master';

/** What the operator allows: whether anything is tuned, and which jobs. */
export class Control {
  private current: ControlState;
  private failures: FailureWatch;

  constructor(private readonly options: ControlOptions) {
    const stored = options.database.prepare('SELECT state FROM control').pluck().get() as string | undefined;
    this.current = ControlStateSchema.parse(JSON.parse(stored ?? '{}'));
    this.failures = new FailureWatch(options.now());
  }

  get state(): ControlState {
    return this.current;
  }

  get pause(): ControlState['pause'] {
    return this.current.pause;
  }

  pauseTuning(by: string, reason: string): void {
    this.change({ pause: { by, reason, sinceMs: this.pause?.sinceMs ?? this.options.now() } });
  }

  /** The deaths that led to a pause do not count towards the next. */
  resumeTuning(): void {
    this.failures = new FailureWatch(this.options.now());
    this.change({ pause: undefined });
  }

  rollOut(rollout: Rollout): void {
    this.change({ rollout });
  }

  attemptEnded(jobId: string, attempt: Attempt): void {
    const { audit, now, log } = this.options;
    const evidence = this.pause ? undefined : this.failures.add(jobId, attempt, now());
    if (evidence === undefined) return;
    log.error(`Tuning is paused until \`mronline resume\`: ${evidence}`);
    audit.record({ by: THE_MASTER, action: 'pause', detail: evidence });
    this.pauseTuning(THE_MASTER, evidence);
  }

  /** It takes effect before it is stored, so that a full disk cannot stand in the way of a pause. */
  private change(part: Partial<ControlState>): void {
    this.current = { ...this.current, ...part };
    try {
      this.options.database.prepare('INSERT OR REPLACE INTO control VALUES (1, ?)').run(JSON.stringify(this.current));
    } catch (cause) {
      const message = `the change is in force, but will not survive a restart of the master: ${messageOf(cause)}`;
      throw new MronlineError('failed', message, { cause });
    }
  }
}
