package mronline.hook.mapreduce.task;

import org.apache.hadoop.mapred.ShuffleConsumerPlugin;
import org.apache.hadoop.mapreduce.task.reduce.MergeManager;
import org.apache.hadoop.mapreduce.task.reduce.Shuffle;

/** Hadoop's shuffle, with a {@link LiveMerger} around its merge manager. */
public final class LiveShuffle<K, V> extends Shuffle<K, V> {
  @Override
  @SuppressWarnings("rawtypes") // Hadoop declares the parameter raw.
  protected MergeManager<K, V> createMergeManager(ShuffleConsumerPlugin.Context context) {
    LiveChanges.hideOurClass();
    MergeManager<K, V> stock = super.createMergeManager(context);
    try {
      LiveMerger<K, V> merger = new LiveMerger<>(stock, context.getJobConf());
      LiveChanges.attach(merger);
      return merger;
    } catch (ReflectiveOperationException | RuntimeException | LinkageError failure) {
      LiveChanges.switchOffFor(failure);
      return stock;
    }
  }
}
