import type { AddressedPolicy } from '../../shared/generated/mronline/v1/delivery.js';
import type { Policy } from '../../shared/generated/mronline/v1/policy.js';

/** Well beyond any lease. */
const KEEP_MS = 60_000;
/** Below the relay's and the hook's time-outs. */
const LONGEST_WAIT_MS = 20_000;

const addressOf = (userId: number, containerId: string) => `${userId} ${containerId}`;

/** The latest policy of each ApplicationMaster on this node, and the hooks that wait for the next. */
export class PolicyBox {
  private readonly latest = new Map<string, { policy: Policy; cameMs: number }>();
  private readonly waiting = new Map<string, { wake: (policy?: Policy) => void; sinceMs: number }>();

  put({ userId, applicationMasterContainerId, policy }: AddressedPolicy, nowMs: number): void {
    const address = addressOf(userId, applicationMasterContainerId);
    // NATS and the stream can overtake each other.
    if (!policy || policy.version <= (this.latest.get(address)?.policy.version ?? 0)) return;
    this.latest.set(address, { policy, cameMs: nowMs });
    this.wake(address, policy);
  }

  /** One of another version than the caller has, or none after a while. */
  next(userId: number, containerId: string, version: number, nowMs: number): Promise<Policy | undefined> {
    const address = addressOf(userId, containerId);
    const policy = this.latest.get(address)?.policy;
    if (policy && policy.version !== version) return Promise.resolve(policy);
    this.wake(address);
    return new Promise((wake) => this.waiting.set(address, { wake, sinceMs: nowMs }));
  }

  /** For a new stream, whose master may number its policies afresh. */
  forgetPolicies(): void {
    this.latest.clear();
  }

  /** Call it every tick. */
  sweep(nowMs: number): void {
    for (const [address, { cameMs }] of this.latest) if (nowMs - cameMs > KEEP_MS) this.latest.delete(address);
    for (const [address, { sinceMs }] of this.waiting) if (nowMs - sinceMs > LONGEST_WAIT_MS) this.wake(address);
  }

  private wake(address: string, policy?: Policy): void {
    this.waiting.get(address)?.wake(policy);
    this.waiting.delete(address);
  }
}
