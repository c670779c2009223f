package mronline.hook.mapreduce.task;

import java.io.IOException;
import java.util.Map;
import mronline.hook.task.JsonObject;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapOutputCollector;
import org.apache.hadoop.mapred.MapTask.MapOutputBuffer;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.util.Progress;

/** Hadoop's sort buffer, with a spill threshold and merge factor that can change. It adds one read to each record. */
public final class LiveCollector<K, V> extends MapOutputBuffer<K, V> implements LiveTarget {
  private static final String SPILL_COUNT_LIMIT_KEY = "mapreduce.task.spill.files.count.limit";
  private static final String SORTER_KEY = "map.sort.class";

  private SortBufferFields fields;
  private LiveValues values;
  private Progress inputProgress;
  private Counter outputBytes;
  private Counter outputRecords;
  private double leastSpillShare;
  private boolean sortsByPrefix;
  private volatile boolean flushing;
  private volatile Map<String, String> wanted;
  private volatile boolean changeWaits;

  @Override
  public void init(MapOutputCollector.Context context) throws IOException, ClassNotFoundException {
    LiveChanges.hideOurClass();
    super.init(context);
    try {
      JobConf job = context.getJobConf();
      fields = new SortBufferFields();
      values = new LiveValues(job);
      inputProgress = context.getMapTask().getProgress().phase();
      outputBytes = context.getReporter().getCounter(TaskCounter.MAP_OUTPUT_BYTES);
      outputRecords = context.getReporter().getCounter(TaskCounter.MAP_OUTPUT_RECORDS);
      // Where the site limits spill files, a lower threshold could fail the task.
      boolean spillsLimited = job.getInt(SPILL_COUNT_LIMIT_KEY, -1) >= 0;
      leastSpillShare = spillsLimited ? job.getDouble(Parameter.SPILL_PERCENT.key, 0.8) : 0.01;
      sortsByPrefix = Boolean.getBoolean("mronline.sort.prefixes")
          && !job.getFinalParameters().contains(SORTER_KEY)
          && PrefixSorter.install(this);
      LiveChanges.attach(this);
    } catch (ReflectiveOperationException | RuntimeException | LinkageError failure) {
      LiveChanges.switchOffFor(failure);
    }
  }

  @Override
  public void collect(K key, V value, int partition) throws IOException {
    if (changeWaits) {
      applyChange();
    }
    super.collect(key, value, partition);
  }

  @Override
  public void flush() throws IOException, ClassNotFoundException, InterruptedException {
    if (changeWaits) {
      applyChange();
    }
    flushing = true;
    super.flush();
  }

  /** The collecting thread applies it: it can hold the monitor for a whole spill. */
  @Override
  public void change(Map<String, String> newlyWanted) {
    wanted = newlyWanted;
    changeWaits = true;
  }

  @Override
  public void describe(JsonObject report, Map<String, String> inForce) {
    inForce.putAll(values.applied);
    report.put("sortBuffer", new JsonObject()
        .put("inputShare", flushing ? 1 : inputProgress.getProgress())
        .put("collectedBytes", outputBytes.getValue() + SortBufferFields.METADATA_BYTES * outputRecords.getValue())
        .put("spills", fields.startedSpills(this))
        .put("sortsByPrefix", sortsByPrefix));
  }

  @Override
  public boolean isUrgent() {
    return !flushing && fields.startedSpills(this) == 0;
  }

  private synchronized void applyChange() {
    changeWaits = false;
    Map<String, String> change = wanted;
    if (flushing) {
      return;
    }
    try {
      if (values.admits(change, Parameter.SPILL_PERCENT, leastSpillShare, 1)) {
        fields.setThreshold(this, Float.parseFloat(change.get(Parameter.SPILL_PERCENT.key)));
        values.set(change, Parameter.SPILL_PERCENT);
      }
      // A factor of 1 would merge for ever.
      if (values.admits(change, Parameter.SORT_FACTOR, 2, 10_000)) {
        values.set(change, Parameter.SORT_FACTOR);
      }
    } catch (IllegalAccessException | RuntimeException failure) {
      ChildWrapper.LOG.warn("mronline could not change this running map", failure);
    }
  }
}
