/** A token bucket: `perSecond` on average, and up to `burst` at once. */
export class Allowance {
  private left: number;
  private lastMs = -Infinity;

  constructor(private readonly limits: { perSecond: number; burst: number }) {
    this.left = limits.burst;
  }

  /** How long until nothing is owed; 0 when the next piece of work may start. */
  waitMs(nowMs: number): number {
    return Math.max(0, (-this.leftAt(nowMs) * 1000) / this.limits.perSecond);
  }

  /** May run into debt, so that work of any size can be done and is paid for afterwards. */
  spend(amount: number, nowMs: number): void {
    this.left = this.leftAt(nowMs) - amount;
    this.lastMs = nowMs;
  }

  /** Refuses while anything is owed. */
  trySpend(amount: number, nowMs: number): boolean {
    const isAllowed = this.waitMs(nowMs) === 0;
    // A refusal notes the time too, or a clock set back would keep the debt until it had caught up.
    this.spend(isAllowed ? amount : 0, nowMs);
    return isAllowed;
  }

  private leftAt(nowMs: number): number {
    const { perSecond, burst } = this.limits;
    return Math.min(burst, this.left + (Math.max(0, nowMs - this.lastMs) * perSecond) / 1000);
  }
}

/** A node's name or a user's id. */
type Key = string | number;

const MOST_KEYS = 20_000;

/** One allowance for each caller. The longest known are forgotten first. */
export function allowancesBy(limits: { perSecond: number; burst: number }): (key: Key) => Allowance {
  const known = new Map<Key, Allowance>();
  return (key) => {
    const allowance = known.get(key) ?? new Allowance(limits);
    known.set(key, allowance);
    if (known.size > MOST_KEYS) known.delete(known.keys().next().value as Key);
    return allowance;
  };
}
