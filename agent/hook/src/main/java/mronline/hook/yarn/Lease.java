package mronline.hook.yarn;

import java.util.TreeMap;
import java.util.function.LongSupplier;

/** Says which policy holds now. No method waits for anything, so Hadoop's threads may call them. */
public final class Lease {
  /** A policy that leaves the job with nothing running and nothing asked for lasts only this long without a successor. */
  static final long LONGEST_IDLE_MS = 2500;

  private static final int REMEMBERED_REPORTS = 1000;

  private final LongSupplier clockMs;
  /** When each report was sent, by its sequence. A lease runs from there, so a policy that was held up is stale on arrival. */
  private final TreeMap<Long, Long> sentMs = new TreeMap<>();

  private Policy policy = Policy.AWAITED;
  private long endMs = Long.MAX_VALUE;
  private long renewedMs;
  private boolean idle = true;
  private long idleSinceMs;
  private boolean describing;
  private boolean described;

  public Lease(LongSupplier clockMs) {
    this.clockMs = clockMs;
    renewedMs = idleSinceMs = clockMs.getAsLong();
  }

  public synchronized Policy current() {
    long nowMs = clockMs.getAsLong();
    boolean starved = idle && !(describing && policy == Policy.AWAITED) && nowMs - Math.max(idleSinceMs, renewedMs) > LONGEST_IDLE_MS;
    if (starved || nowMs > endMs) {
      policy = Policy.NONE;
    }
    return policy;
  }

  /** Whether tasks wait while the policy lets the job neither hold nor ask for a container. */
  public synchronized void noteIdle(boolean isIdle) {
    if (isIdle && !idle) {
      idleSinceMs = clockMs.getAsLong();
    }
    idle = isIdle || policy == Policy.AWAITED;
  }

  synchronized boolean isIdle() {
    return idle;
  }

  /**
   * Reading a job's code has a time limit of its own, and is no sign that the master is away. Only the first reading
   * prolongs the wait for a first policy, or a master that answers and never sends one would stop the job for good.
   */
  synchronized void noteDescribing(boolean isDescribing) {
    if (describing && policy == Policy.AWAITED) {
      renewedMs = clockMs.getAsLong();
    }
    describing = isDescribing && !described;
    described |= isDescribing;
  }

  synchronized void noteSent(long sequence) {
    sentMs.put(sequence, clockMs.getAsLong());
    if (sentMs.size() > REMEMBERED_REPORTS) {
      sentMs.pollFirstEntry();
    }
  }

  /** A job that has yet to get a policy does not wait for a master that cannot be reached. */
  synchronized void noteUnreachable() {
    if (policy == Policy.AWAITED) {
      policy = Policy.NONE;
    }
  }

  /** One that is older than the present one is dropped. */
  synchronized void take(Policy next) {
    Long heardMs = sentMs.get(next.heardSequence);
    if (heardMs != null) {
      sentMs.headMap(next.heardSequence).clear();
      policy = next;
      endMs = heardMs + next.leaseMs;
      renewedMs = clockMs.getAsLong();
    }
  }
}
