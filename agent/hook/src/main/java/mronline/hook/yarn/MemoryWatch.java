package mronline.hook.yarn;

/**
 * Keeps the ApplicationMaster's process inside a container that is smaller than its heap limit. Most of what it would
 * grow by is garbage, which is collected before it fills the container. What stays raises the size that it needs.
 */
public final class MemoryWatch {
  /** The process that is watched. */
  public interface Memory {
    long residentMb();

    void collect();
  }

  static final long INTERVAL_MS = 25;
  /** For what it takes between two looks and during a collection, and for its shell. application-master.ts counts on it. */
  private static final long MARGIN_MB = 96;
  /** A collection of a larger heap copies more. */
  private static final double MARGIN_SHARE = 0.125;
  /** With less room for garbage it would collect too often. */
  private static final long LEAST_ROOM_MB = 48;
  /** G1 gives memory back on a thread of its own, a moment after the collection. */
  private static final long GIVING_BACK_MS = 500;

  private static final long LEAST_GARBAGE_MB = 16;
  private static final double GROWTH = 1.5;

  private final Memory memory;
  /** The size that it is to stay in; 0 for none. */
  private long limitMb;

  private boolean collects;
  /** 0 unless a collection's outcome is awaited. */
  private long judgedAtMs;
  /** Resident after the last collection; 0 before the first. */
  private long keptMb;

  private long neededMb;
  private long fittingMb = Long.MAX_VALUE;

  public MemoryWatch(Memory memory) {
    this.memory = memory;
  }

  synchronized void keepWithin(long sizeMb, boolean byCollecting) {
    limitMb = sizeMb;
    collects = byCollecting;
  }

  /** The least container that has been seen to be needed. It never falls. */
  synchronized long neededMb() {
    return neededMb;
  }

  /** Whether the last look found it well inside this size, and kept there. */
  synchronized boolean fits(long sizeMb) {
    return fittingMb <= sizeMb;
  }

  /** From one thread. The lock is not held during a collection, though that stops the other threads anyway. */
  public void look(long nowMs) {
    if (isCollectionDue(memory.residentMb(), nowMs)) {
      memory.collect();
      synchronized (this) {
        judgedAtMs = -1;
      }
    }
  }

  private synchronized boolean isCollectionDue(long residentMb, long nowMs) {
    fittingMb = Long.MAX_VALUE;
    if (limitMb == 0) {
      return false;
    }
    long markMb = limitMb - Math.max(MARGIN_MB, Math.round(limitMb * MARGIN_SHARE));
    if (!collects) {
      neededMb = residentMb > markMb ? Math.max(neededMb, Math.round(residentMb * (1 + 2 * MARGIN_SHARE)) + MARGIN_MB) : neededMb;
      fittingMb = residentMb <= markMb ? limitMb : fittingMb;
      return false;
    }
    // A collection can take seconds, so the wait runs from the look after it.
    judgedAtMs = judgedAtMs < 0 ? nowMs + GIVING_BACK_MS : judgedAtMs;
    if (nowMs < judgedAtMs) {
      keptMb = Math.min(keptMb, residentMb);
      return false;
    }
    if (judgedAtMs > 0 && keptMb > markMb - LEAST_ROOM_MB) {
      neededMb = Math.max(neededMb, Math.round(keptMb * GROWTH) + MARGIN_MB);
    }
    judgedAtMs = 0;
    // The first collection proves that the process can be kept small, before its container is.
    if (keptMb == 0 || residentMb > Math.max(markMb, keptMb + LEAST_GARBAGE_MB)) {
      keptMb = Long.MAX_VALUE;
      return true;
    }
    fittingMb = residentMb <= markMb ? limitMb : fittingMb;
    return false;
  }
}
