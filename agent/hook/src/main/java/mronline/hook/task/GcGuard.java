package mronline.hook.task;

import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;

/**
 * Ends a forgivable attempt to which our settings leave just too little heap: it never runs out of memory, and would crawl until Hadoop's
 * time-out. A starved machine can look the same, which costs one retry. Checking allocates nothing.
 */
final class GcGuard {
  private static final int THRASHING_EXIT_CODE = 87;
  private static final int WINDOW_SECONDS = 15;
  private static final int LIMIT_PERCENT = 70;
  private static final byte[] MESSAGE = ("mronline: garbage collection took over " + LIMIT_PERCENT + "% of the last "
      + WINDOW_SECONDS + " s. Ending this attempt, so that the task runs again with the job's own heap.\n")
      .getBytes(StandardCharsets.US_ASCII);

  /** A count that only rises. */
  interface Count {
    long read() throws IOException;
  }

  private final Count totalPausedMs;
  private final Count holdEvents;
  private final Runnable end;
  /** A ring of samples at least a second apart, so that it always reaches back a whole window. */
  private final long[] wallMs = new long[WINDOW_SECONDS + 1];
  private final long[] pausedMs = new long[WINDOW_SECONDS + 1];
  private final long[] holds = new long[WINDOW_SECONDS + 1];
  private int samples;

  GcGuard(Count totalPausedMs, Count holdEvents, Runnable end) {
    this.totalPausedMs = totalPausedMs;
    this.holdEvents = holdEvents;
    this.end = end;
  }

  /** `hold` is null for a task that is never held. */
  static GcGuard ofThisJvm(Hold hold) {
    // ZGC and Shenandoah also list their concurrent cycles, during which the task keeps running.
    GarbageCollectorMXBean[] pausing = ManagementFactory.getGarbageCollectorMXBeans().stream()
        .filter(collector -> !collector.getName().endsWith("Cycles"))
        .toArray(GarbageCollectorMXBean[]::new);
    return new GcGuard(() -> pausedMsIn(pausing), () -> hold == null ? 0 : hold.events(), GcGuard::halt);
  }

  void check(long nowMs) throws IOException {
    if (samples > 0 && nowMs - wallMs[(samples - 1) % wallMs.length] < 1000) {
      return;
    }
    int latest = samples % wallMs.length;
    holds[latest] = holdEvents.read();
    pausedMs[latest] = totalPausedMs.read();
    wallMs[latest] = nowMs;
    samples++;
    for (int back = 2; back <= Math.min(samples, wallMs.length); back++) {
      int slot = (samples - back) % wallMs.length;
      long spanMs = nowMs - wallMs[slot];
      if (spanMs >= WINDOW_SECONDS * 1000) {
        // A growing heap meets its container's limit in a collection, which then lasts as long as the task is held.
        if ((pausedMs[latest] - pausedMs[slot]) * 100 > spanMs * LIMIT_PERCENT && holdEvents.read() == holds[slot]) {
          end.run();
        }
        return;
      }
    }
  }

  private static long pausedMsIn(GarbageCollectorMXBean[] collectors) {
    long totalMs = 0;
    for (GarbageCollectorMXBean collector : collectors) {
      totalMs += Math.max(0, collector.getCollectionTime());
    }
    return totalMs;
  }

  private static void halt() {
    System.err.write(MESSAGE, 0, MESSAGE.length);
    System.err.flush();
    // Shutdown hooks would need the heap that we lack.
    Runtime.getRuntime().halt(THRASHING_EXIT_CODE);
  }
}
