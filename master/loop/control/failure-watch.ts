import { type Attempt, ranAsOwn } from '../../domain/attempt.js';

const MINUTE_MS = 60_000;
const WINDOW_MINUTES = 30;
/** A few deaths are the price of trials, and each job stops its own after three. */
const FEWEST_DEATHS = 10;
const FEWEST_JOBS = 3;
const SMALLEST_EXCESS = 0.02;
/** Strict, as the test is repeated at every death. */
const CRITICAL_Z = 3;

class Tally {
  ended = 0;
  died = 0;

  get rate(): number {
    return this.died / Math.max(1, this.ended);
  }

  add({ ended, died }: Pick<Tally, 'ended' | 'died'>): void {
    this.ended += ended;
    this.died += died;
  }
}

class Period {
  readonly tuned = new Tally();
  readonly untuned = new Tally();
  readonly harmedJobIds = new Set<string>();
}

function isWorse({ tuned, untuned, harmedJobIds }: Period): boolean {
  const excess = tuned.rate - untuned.rate;
  if (tuned.died < FEWEST_DEATHS || harmedJobIds.size < FEWEST_JOBS || excess < SMALLEST_EXCESS) return false;
  const pooled = (tuned.died + untuned.died) / (tuned.ended + untuned.ended);
  return excess > CRITICAL_Z * Math.sqrt(pooled * (1 - pooled) * (1 / tuned.ended + 1 / untuned.ended));
}

/** Compares how often tuned and untuned attempts have died lately, across the cluster. */
export class FailureWatch {
  private readonly minutes = new Map<number, Period>();

  constructor(private readonly sinceMs: number) {}

  /** Gives the evidence in a sentence once tuned attempts clearly die more often. */
  add(jobId: string, attempt: Attempt, nowMs: number): string | undefined {
    const { state, startMs, durationMs, isFirst } = attempt;
    // The job's own settings in a smaller container answer only for the deaths that the container may explain.
    const choice =
      ranAsOwn(attempt) && !attempt.diedUnderOurSettings && state !== 'succeeded' ? undefined : attempt.choice;
    // A changed retry is a rescue: its task had already failed without us.
    const isRescue = choice !== undefined && !choice.forgivable && !isFirst;
    // A restarted master is told of old attempts again.
    if (state === 'killed' || isRescue || startMs + durationMs < this.sinceMs) return undefined;

    const minute = Math.floor(nowMs / MINUTE_MS);
    const period = this.minutes.get(minute) ?? new Period();
    this.minutes.set(minute, period);
    for (const old of this.minutes.keys()) if (old <= minute - WINDOW_MINUTES) this.minutes.delete(old);
    const died = state !== 'succeeded';
    period[choice ? 'tuned' : 'untuned'].add({ ended: 1, died: Number(died) });
    if (choice && died) period.harmedJobIds.add(jobId);
    // Judged at the end of an untuned attempt too: a retry that succeeds is what shows a death to be ours.
    return choice && !died ? undefined : this.verdict();
  }

  private verdict(): string | undefined {
    const all = new Period();
    for (const { tuned, untuned, harmedJobIds } of this.minutes.values()) {
      all.tuned.add(tuned);
      all.untuned.add(untuned);
      for (const jobId of harmedJobIds) if (all.harmedJobIds.size < FEWEST_JOBS) all.harmedJobIds.add(jobId);
    }
    if (!isWorse(all)) return undefined;
    const { tuned, untuned } = all;
    const jobs = [...all.harmedJobIds].join(', ');
    return `${tuned.died} of ${tuned.ended} tuned attempts died within ${WINDOW_MINUTES} minutes, against ${untuned.died} of ${untuned.ended} untuned ones; see ${jobs}`;
  }
}
