package mronline.hook.yarn;

import java.util.LinkedHashMap;
import java.util.Map;

/** The containers that a stage has taken so far, against which a policy's quotas count. Only under the allocator's lock. */
public final class Tally {
  /** Each trial of a test run has a label, and no policy names more than two waves' worth. */
  private static final int MOST_LABELS = 64;

  public int total;
  /** The longest unused first. */
  public final Map<String, Integer> byLabel = new LinkedHashMap<>();

  public int of(String label) {
    return byLabel.getOrDefault(label, 0);
  }

  public void add(String label) {
    int count = of(label) + 1;
    byLabel.remove(label);
    byLabel.put(label, count);
    if (byLabel.size() > MOST_LABELS) {
      byLabel.remove(byLabel.keySet().iterator().next());
    }
  }
}
