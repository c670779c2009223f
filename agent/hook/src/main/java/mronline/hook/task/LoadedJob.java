package mronline.hook.task;

import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;

/**
 * What Hadoop really loaded. YarnChild writes its whole configuration back over job.xml, by which time any final key
 * in the node's site files has beaten our overlay.
 */
final class LoadedJob {
  /** Empty until YarnChild has written. */
  final Map<String, String> values = new TreeMap<>();

  private final Attempt attempt;
  private final LiveChanges live;
  private long seenBytes;
  private long seenModifiedMs;
  private boolean known;
  private boolean sorts;

  /** To be made before YarnChild starts. */
  LoadedJob(Attempt attempt, LiveChanges live) {
    this.attempt = attempt;
    this.live = live;
    fileChanged();
  }

  /** Returns whether the values are known. */
  boolean poll() {
    if (known || !fileChanged()) {
      return known;
    }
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
    known = true;
    return true;
  }

  /** 0 for a task that has no sort buffer. */
  long sortBufferBytes() {
    String sortMb = values.get(Parameter.SORT_MB.key);
    return sorts && sortMb != null ? Long.parseLong(sortMb) << 20 : 0;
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
