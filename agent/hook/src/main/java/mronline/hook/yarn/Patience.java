package mronline.hook.yarn;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/** How long the hook holds out for a better container than Hadoop would have taken. */
public final class Patience {
  private static final long FOR_A_LARGER_CONTAINER_MS = 120_000;
  private static final long FOR_A_POLICY_MS = 2500;
  private static final long FOR_A_LOCAL_CONTAINER_MS = 2000;
  private static final long AFTER_NO_LOCAL_CONTAINER_MS = 30_000;

  private final Map<Object, Long> askedLargerMs = new HashMap<>();
  private final Map<Object, Long> unnamedSinceMs = new HashMap<>();
  private final LongSupplier clockMs;
  private Long declinedSinceMs;

  public Patience(LongSupplier clockMs) {
    this.clockMs = clockMs;
  }

  /** For a retry that no policy names yet. It may need more memory than the attempt that failed. */
  public boolean stillWaitsForPolicy(Object attempt) {
    long nowMs = clockMs.getAsLong();
    return nowMs - unnamedSinceMs.computeIfAbsent(attempt, unused -> nowMs) < FOR_A_POLICY_MS;
  }

  /** A larger size may fit on no node, and YARN never says so. */
  public boolean stillWaitsForLarger(Object attempt) {
    long nowMs = clockMs.getAsLong();
    return nowMs - askedLargerMs.computeIfAbsent(attempt, unused -> nowMs) < FOR_A_LARGER_CONTAINER_MS;
  }

  /**
   * The Capacity Scheduler waits for a local node in proportion to the containers asked for, so a paced job would get
   * whichever node calls first. Where declining brings no local one either, all are taken for a while.
   */
  public boolean declines(boolean local) {
    long nowMs = clockMs.getAsLong();
    if (local) {
      declinedSinceMs = null;
      return false;
    }
    if (declinedSinceMs == null || nowMs - declinedSinceMs > AFTER_NO_LOCAL_CONTAINER_MS) {
      declinedSinceMs = nowMs;
    }
    return nowMs - declinedSinceMs < FOR_A_LOCAL_CONTAINER_MS;
  }
}
