/** After this long a job leaves the master's memory, and its end counts as unknown unless YARN says that it lives. */
export const GIVE_UP_AFTER_MS = 120_000;
/** A report may take this much longer than one and a half of the job's last interval. */
const SLACK_MS = 1500;
const ASK_AGAIN_MS = 3000;
const MOST_ASKED_AT_ONCE = 8;

interface Watch {
  heardMs: number;
  intervalMs: number;
  /** The last sign of life, from the job or from YARN. Undefined once the job has been given up. */
  aliveMs?: number;
  askedMs: number;
}

/** Knows which jobs have missed their reports. Only those are worth a question to the ResourceManager. */
export class Silence {
  private readonly watches = new Map<string, Watch>();

  constructor(private readonly canAskYarn: boolean) {}

  heard(jobId: string, nowMs: number): void {
    const intervalMs = Math.min(GIVE_UP_AFTER_MS, nowMs - (this.watches.get(jobId)?.heardMs ?? nowMs));
    this.watches.set(jobId, { heardMs: nowMs, intervalMs, aliveMs: nowMs, askedMs: 0 });
  }

  /** A job that an earlier master gave up. It waits behind those that have only just fallen silent. */
  inherit(jobId: string, nowMs: number): void {
    if (this.canAskYarn) this.watches.set(jobId, { heardMs: 0, intervalMs: 0, askedMs: nowMs });
  }

  /** The next few to ask about. Each has its turn, however many there are. */
  takeTurn(nowMs: number, leastIntervalMs: number): string[] {
    const due = [...this.watches]
      .filter(
        ([, { heardMs, intervalMs }]) => nowMs - heardMs >= 1.5 * Math.max(intervalMs, leastIntervalMs) + SLACK_MS,
      )
      .filter(([, { askedMs }]) => nowMs - askedMs >= ASK_AGAIN_MS)
      .sort(([, one], [, other]) => one.askedMs - other.askedMs)
      .slice(0, MOST_ASKED_AT_ONCE);
    for (const [, watch] of due) watch.askedMs = nowMs;
    return due.map(([jobId]) => jobId);
  }

  yarnSaysAlive(jobId: string, nowMs: number): void {
    const watch = this.watches.get(jobId);
    if (watch) watch.aliveMs = nowMs;
  }

  /** The job may still speak for itself, so the questions end only if it has been given up too. */
  yarnCannotTell(jobId: string): void {
    if (this.watches.get(jobId)?.aliveMs === undefined) this.forget(jobId);
  }

  withoutSignOfLife(nowMs: number): string[] {
    return [...this.watches].filter(([, { aliveMs = nowMs }]) => nowMs - aliveMs > GIVE_UP_AFTER_MS).map(([id]) => id);
  }

  /** The ResourceManager is still asked, until it has answered. */
  giveUp(jobId: string): void {
    const watch = this.watches.get(jobId);
    if (watch && this.canAskYarn) watch.aliveMs = undefined;
    else this.forget(jobId);
  }

  forget(jobId: string): void {
    this.watches.delete(jobId);
  }
}
