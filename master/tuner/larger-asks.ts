import type { TaskType } from '../../shared/hadoop-ids.js';
import type { Batch } from '../domain/plan.js';
import type { Explain, Situation } from '../domain/situation.js';
import { ownContainerMb } from './reservation.js';

/** As long as the hook waits for a named task's larger container. */
const PATIENCE_MS = 120_000;

/** A container above the job's own size may fit on no node, or not in the queue, and YARN never says so. */
export class LargerAsks {
  private unansweredSinceMs?: number;
  private givenUp = false;

  constructor(
    private readonly type: TaskType,
    private readonly explain: Explain,
  ) {}

  /** Once larger containers have failed to come, fresh tasks that would need one get the job's own settings. */
  bounded(situation: Situation, batches: Batch[]): Batch[] {
    const { type } = this;
    const { nowMs, job, phases } = situation;
    const isLarger = ({ choice, count }: Batch) =>
      count > 0 &&
      choice !== undefined &&
      (choice.settings.containerMb > ownContainerMb(situation, type) ||
        choice.settings.vcores > job.tasks[type].own.vcores);
    // Maps end and free their room, so reducers are not stuck while any runs.
    const moving = [phases[type], phases.map].some(({ running, starting }) => running.length + starting.length > 0);
    this.unansweredSinceMs = !moving && batches.some(isLarger) ? (this.unansweredSinceMs ?? nowMs) : undefined;
    if (!this.givenUp && nowMs - (this.unansweredSinceMs ?? nowMs) >= PATIENCE_MS) {
      this.givenUp = true;
      const message = `No container above the job's own size came in ${PATIENCE_MS / 1000} s, so tasks that would need one get the job's own settings.`;
      this.explain({ rule: 'larger-not-granted', taskType: type, message });
    }
    return this.givenUp ? batches.map((batch) => (isLarger(batch) ? { count: batch.count } : batch)) : batches;
  }
}
