package mronline.hook.task;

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

  /** ZGC and Shenandoah also list their concurrent cycles, during which the task keeps running. */
  private final GarbageCollectorMXBean[] pausing = ManagementFactory.getGarbageCollectorMXBeans().stream()
      .filter(collector -> !collector.getName().endsWith("Cycles"))
      .toArray(GarbageCollectorMXBean[]::new);
  /** A ring of samples at least a second apart, so that it always reaches back a whole window. */
  private final long[] wallMs = new long[WINDOW_SECONDS + 1];
  private final long[] pausedMs = new long[WINDOW_SECONDS + 1];
  private int samples;

  void check(long nowMs) {
    if (samples > 0 && nowMs - wallMs[(samples - 1) % wallMs.length] < 1000) {
      return;
    }
    long totalPausedMs = 0;
    for (GarbageCollectorMXBean collector : pausing) {
      totalPausedMs += Math.max(0, collector.getCollectionTime());
    }
    wallMs[samples % wallMs.length] = nowMs;
    pausedMs[samples % wallMs.length] = totalPausedMs;
    samples++;
    for (int back = 2; back <= Math.min(samples, wallMs.length); back++) {
      int slot = (samples - back) % wallMs.length;
      long spanMs = nowMs - wallMs[slot];
      if (spanMs >= WINDOW_SECONDS * 1000) {
        if ((totalPausedMs - pausedMs[slot]) * 100 > spanMs * LIMIT_PERCENT) {
          halt();
        }
        return;
      }
    }
  }

  private static void halt() {
    System.err.write(MESSAGE, 0, MESSAGE.length);
    System.err.flush();
    // Shutdown hooks would need the heap that we lack.
    Runtime.getRuntime().halt(THRASHING_EXIT_CODE);
  }
}
