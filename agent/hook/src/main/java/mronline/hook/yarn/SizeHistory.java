package mronline.hook.yarn;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/** The sizes that a container has had. Hadoop's own accounts charge it at its last size throughout. */
public final class SizeHistory {
  /** By the time from which each held, since the epoch. */
  private final TreeMap<Long, Long> sizesMb = new TreeMap<>();

  public SizeHistory(long firstMb) {
    sizesMb.put(Long.MIN_VALUE, firstMb);
  }

  public synchronized void add(long fromMs, long sizeMb) {
    sizesMb.put(fromMs, sizeMb);
  }

  public synchronized long smallestMb() {
    return Collections.min(sizesMb.values());
  }

  /** From an attempt's times, which are 0 until it has them. A killed one is shown as ended before it has a finish time. */
  public double meanMb(long launchMs, long finishMs, long nowMs) {
    return meanMb(launchMs > 0 ? launchMs : nowMs, finishMs > 0 ? finishMs : nowMs);
  }

  public synchronized double meanMb(long fromMs, long toMs) {
    long sizeMb = sizesMb.floorEntry(fromMs).getValue();
    if (toMs <= fromMs) {
      return sizeMb;
    }
    double mbMs = 0;
    long sinceMs = fromMs;
    for (Map.Entry<Long, Long> change : sizesMb.subMap(fromMs, false, toMs, false).entrySet()) {
      mbMs += (double) sizeMb * (change.getKey() - sinceMs);
      sinceMs = change.getKey();
      sizeMb = change.getValue();
    }
    return (mbMs + (double) sizeMb * (toMs - sinceMs)) / (toMs - fromMs);
  }
}
