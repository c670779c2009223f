package mronline.hook.mapreduce.task;

import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import mronline.hook.task.JsonObject;
import mronline.hook.task.Watcher;

/** A map or reducer as the watcher sees it. */
final class RunningTask implements Watcher.Task {
  /** Empty until YarnChild has written. */
  private final Map<String, String> values = new TreeMap<>();

  private final Attempt attempt;
  /** Null when live changes were not asked for. */
  private final LiveChanges live;
  private final boolean partitionsWanted = Boolean.getBoolean("mronline.partitions");
  private long seenBytes;
  private long seenModifiedMs;
  private boolean known;
  private boolean sorts;

  /** To be made before YarnChild starts. */
  RunningTask(Attempt attempt, LiveChanges live) {
    this.attempt = attempt;
    this.live = live;
    fileChanged();
  }

  @Override
  public boolean poll(long nowMs, boolean ended) {
    known = known || (fileChanged() && readLoadedValues());
    if (live != null && !ended) {
      live.poll(nowMs);
    }
    return known;
  }

  @Override
  public long sortBufferBytes() {
    String sortMb = values.get(Parameter.SORT_MB.key);
    return sorts && sortMb != null ? Long.parseLong(sortMb) << 20 : 0;
  }

  @Override
  public boolean isUrgent(long nowMs) {
    return live != null && live.isUrgent(nowMs);
  }

  @Override
  public JsonObject describe(boolean ended) {
    JsonObject report = new JsonObject().put("attemptId", attempt.id);
    Map<String, String> inForce = new TreeMap<>(values);
    if (live != null) {
      live.describe(report, inForce);
    }
    if (ended && partitionsWanted && attempt.isMap) {
      report.put("partitionBytes", PartitionSizes.read(attempt));
    }
    return report.put("properties", inForce);
  }

  /**
   * What Hadoop really loaded. YarnChild writes its whole configuration back over job.xml, by which time any final key
   * in the node's site files has beaten our overlay.
   */
  private boolean readLoadedValues() {
    JobXml jobXml;
    try {
      jobXml = JobXml.read(attempt.jobXml);
    } catch (IOException halfWritten) {
      return false;
    }
    for (Parameter parameter : Parameter.values()) {
      String value = parameter.isReadBy(attempt.isMap) ? Overrides.valueIn(jobXml, parameter.key) : "";
      if (parameter.accepts(value)) {
        values.put(parameter.key, value);
      }
    }
    sorts = attempt.isMap && !jobXml.value("mapreduce.job.reduces").equals("0");
    if (live != null) {
      live.confirm(jobXml);
    }
    return true;
  }

  private boolean fileChanged() {
    File file = attempt.jobXml;
    long bytes = file.length();
    long modifiedMs = file.lastModified();
    boolean changed = bytes != seenBytes || modifiedMs != seenModifiedMs;
    seenBytes = bytes;
    seenModifiedMs = modifiedMs;
    return changed;
  }
}
