import type { Policy } from '../../../shared/generated/mronline/v1/policy.js';

const LONGEST_IDLE_MS = 2500;

/** The hook's lease: which policy holds now. */
export class Lease {
  /** Until its first policy, or until it gives up on one, a job starts nothing. */
  awaitsFirst = true;
  idle = true;
  renewedMs: number;
  private policy?: Policy;
  private endMs = Infinity;
  private idleSinceMs: number;
  private readonly sentMs = new Map<number, number>();

  constructor(nowMs: number) {
    this.renewedMs = nowMs;
    this.idleSinceMs = nowMs;
  }

  current(nowMs: number): Policy | undefined {
    const starved = this.idle && nowMs - Math.max(this.idleSinceMs, this.renewedMs) > LONGEST_IDLE_MS;
    if (starved || nowMs > this.endMs) {
      this.policy = undefined;
      this.awaitsFirst = false;
    }
    return this.policy;
  }

  noteIdle(idle: boolean, nowMs: number): void {
    if (idle && !this.idle) this.idleSinceMs = nowMs;
    this.idle = idle || this.awaitsFirst;
  }

  noteSent(sequence: number, nowMs: number): void {
    this.sentMs.set(sequence, nowMs);
  }

  /** One that is older than the present one is dropped. */
  take(policy: Policy, nowMs: number): void {
    const heardMs = this.sentMs.get(policy.heardSequence);
    if (heardMs === undefined || policy.version <= (this.policy?.version ?? 0)) return;
    for (const sequence of this.sentMs.keys()) if (sequence < policy.heardSequence) this.sentMs.delete(sequence);
    this.policy = policy;
    this.awaitsFirst = false;
    this.endMs = heardMs + policy.leaseMs;
    this.renewedMs = nowMs;
  }
}
