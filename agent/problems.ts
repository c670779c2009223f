import type { Logger } from 'pino';
import { messageOf } from '../shared/errors.js';

/** The last failure of each part, kept until that part works again. It travels to the master with every summary. */
export type Problems = ReturnType<typeof createProblems>;

/** Logs changes only, so that a lasting fault is one line and not one a second. */
export function createProblems(log: Pick<Logger, 'info' | 'warn'>) {
  const byPart = new Map<string, { sentence: string; untilMs: number }>();

  /** `forMs` is for a failure that no success disproves, such as one caller's among many. */
  function report(part: string, sentence: string, forMs = Infinity): void {
    if (byPart.get(part)?.sentence !== sentence) log.warn({ part }, sentence);
    byPart.set(part, { sentence, untilMs: performance.now() + forMs });
  }

  function clear(part: string): void {
    if (byPart.delete(part)) log.info({ part }, 'Working again');
  }

  /** Reports `failure` with its cause if `action` throws, and otherwise clears the part. */
  function attempt<Result>(part: string, failure: string, action: () => Result): Result | undefined {
    try {
      const result = action();
      clear(part);
      return result;
    } catch (caught) {
      report(part, `${failure}: ${messageOf(caught)}`);
      return undefined;
    }
  }

  function current(exceptPart?: string): string[] {
    for (const [part, { untilMs }] of byPart) if (untilMs <= performance.now()) byPart.delete(part);
    return [...byPart].flatMap(([part, { sentence }]) => (part === exceptPart ? [] : sentence));
  }

  return { report, clear, attempt, current };
}
