package mronline.hook.mapreduce.task;

import java.io.IOException;
import java.util.BitSet;
import java.util.Map;
import mronline.hook.Reflection;
import mronline.hook.task.JsonObject;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RawKeyValueIterator;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.reduce.MapOutput;
import org.apache.hadoop.mapreduce.task.reduce.MergeManager;

/** Counts what a reducer fetches, and changes its merge threshold and retained share until the shuffle ends. */
final class LiveMerger<K, V> implements MergeManager<K, V>, LiveTarget {
  /** Hadoop guards its state with this object's monitor, and so do we. */
  private final MergeManager<K, V> stock;
  private final MergerFields fields = new MergerFields();
  private final JobConf job;
  private final LiveValues values;
  private final long bufferBytes;
  private final long largestFetchBytes;
  /** By task number, so that a fetch that is tried again counts once. */
  private final BitSet fetchedMaps = new BitSet();
  private long fetchedBytes;
  private boolean spilled;
  private volatile boolean closed;

  LiveMerger(MergeManager<K, V> stock, JobConf job) throws ReflectiveOperationException {
    this.stock = stock;
    this.job = job;
    this.values = new LiveValues(job);
    this.bufferBytes = fields.bufferBytes.getLong(stock);
    this.largestFetchBytes = fields.largestFetchBytes.getLong(stock);
  }

  @Override
  public void waitForResource() throws InterruptedException {
    stock.waitForResource();
  }

  @Override
  public MapOutput<K, V> reserve(TaskAttemptID mapId, long bytes, int fetcher) throws IOException {
    synchronized (stock) {
      MapOutput<K, V> output = stock.reserve(mapId, bytes, fetcher);
      int map = mapId.getTaskID().getId();
      if (output != null && !fetchedMaps.get(map)) {
        fetchedMaps.set(map);
        fetchedBytes += bytes;
        spilled |= bytes > largestFetchBytes;
      }
      return output;
    }
  }

  @Override
  public RawKeyValueIterator close() throws Throwable {
    synchronized (stock) {
      // The final merge writes out whatever exceeds the retained share.
      spilled = hasSpilled() || fetchedBytes > bufferBytes * job.getFloat(Parameter.RETAINED_INPUT_PERCENT.key, 0);
      closed = true;
    }
    return stock.close();
  }

  @Override
  public void change(Map<String, String> wanted) {
    synchronized (stock) {
      if (closed) {
        return;
      }
      // Hadoop wants the threshold above the largest single fetch. Beyond the buffer, fetchers would wait for ever.
      if (values.admits(wanted, Parameter.MERGE_PERCENT, (largestFetchBytes + 2.0) / bufferBytes, 1)) {
        Reflection.set(fields.thresholdBytes, stock, (long) (bufferBytes * Double.parseDouble(wanted.get(Parameter.MERGE_PERCENT.key))));
        values.set(wanted, Parameter.MERGE_PERCENT);
      }
      if (values.admits(wanted, Parameter.RETAINED_INPUT_PERCENT, 0, 1)) {
        values.set(wanted, Parameter.RETAINED_INPUT_PERCENT);
      }
    }
  }

  @Override
  public void describe(JsonObject report, Map<String, String> inForce) {
    synchronized (stock) {
      inForce.putAll(values.applied);
      report.put("shuffle", new JsonObject()
          .put("bufferBytes", bufferBytes)
          .put("fetchedBytes", fetchedBytes)
          .put("fetchedOutputs", fetchedMaps.cardinality())
          .put("spilled", hasSpilled()));
    }
  }

  @Override
  public boolean isUrgent() {
    return !closed;
  }

  private boolean hasSpilled() {
    spilled = spilled || (!closed && fields.usesDisk(stock));
    return spilled;
  }
}
