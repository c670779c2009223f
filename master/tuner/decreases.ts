import type { Attempt } from '../domain/attempt.js';

/** YARN makes a decrease within a heartbeat or two, or never. */
const NAMED_MS = 10_000;
/** By then a report has come that was made after the hook last saw it named. */
const IN_DOUBT_MS = 25_000;

/**
 * Decreases that the hook has been told of, and may have made, though no report has said so. Where YARN kills for memory,
 * such a task must stay held below the smaller size, and its container cannot grow until its size is known again.
 */
export class Decreases {
  private readonly open = new Map<Attempt, { containerMb: number; sinceMs: number }>();

  add(attempt: Attempt, containerMb: number, nowMs: number): void {
    this.open.set(attempt, { containerMb, sinceMs: nowMs });
  }

  /** Forgets those that are settled one way or the other. */
  review(nowMs: number): void {
    for (const [attempt, { containerMb, sinceMs }] of this.open) {
      const isMade = attempt.settings.containerMb <= containerMb;
      if (isMade || attempt.state !== 'running' || nowMs - sinceMs > IN_DOUBT_MS) this.open.delete(attempt);
    }
  }

  sizeMbOf(attempt: Attempt): number | undefined {
    return this.open.get(attempt)?.containerMb;
  }

  stillNamed(nowMs: number): [Attempt, number][] {
    return [...this.open].flatMap(([attempt, { containerMb, sinceMs }]) =>
      nowMs - sinceMs <= NAMED_MS ? [[attempt, containerMb] as [Attempt, number]] : [],
    );
  }
}
