package mronline.hook.mapreduce.task;

import static mronline.hook.mapreduce.task.SortBufferFields.field;

import java.lang.reflect.Field;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.mapred.MapTask.MapOutputBuffer;
import org.apache.hadoop.util.IndexedSortable;
import org.apache.hadoop.util.IndexedSorter;
import org.apache.hadoop.util.Progressable;
import org.apache.hadoop.util.QuickSort;

/**
 * Hadoop's own sort, spared most of its visits to the keys, which lie all over the buffer. Every comparison ends as it
 * would have, so even equal keys keep Hadoop's order.
 */
final class PrefixSorter implements IndexedSorter {
  private final IndexedSorter stock = new QuickSort();
  private final PrefixedRecords prefixed;
  private boolean trusted = true;

  private PrefixSorter(PrefixedRecords prefixed) {
    this.prefixed = prefixed;
  }

  /** Call before the first record. Returns false for a job with a sorter or a key order of its own. */
  static boolean install(MapOutputBuffer<?, ?> collector) {
    try {
      Field sorter = field("sorter", IndexedSorter.class);
      RawComparator<?> comparator = (RawComparator<?>) field("comparator", RawComparator.class).get(collector);
      KeyFormat format = KeyFormat.of(field("keyClass", Class.class).get(collector), comparator);
      if (format == null || sorter.get(collector).getClass() != QuickSort.class) {
        return false;
      }
      PrefixedRecords.requireKnownLayout();
      byte[] buffer = (byte[]) field("kvbuffer", byte[].class).get(collector);
      int partitions = field("partitions", int.class).getInt(collector);
      sorter.set(collector, new PrefixSorter(new PrefixedRecords(buffer, partitions, comparator, format)));
      return true;
    } catch (ReflectiveOperationException failure) {
      ChildWrapper.LOG.info("mronline does not sort by key prefixes in this Hadoop: {}", failure.toString());
      return false;
    }
  }

  @Override
  public void sort(IndexedSortable records, int from, int to) {
    sort(records, from, to, null);
  }

  @Override
  public void sort(IndexedSortable records, int from, int to, Progressable progress) {
    if (trusted && to - from > 1 && prefixed.pack(from, to)) {
      stock.sort(prefixed, from, to, progress);
      trusted = prefixed.keysFollowPrefixes(from, to);
      prefixed.unpack(from, to);
      if (trusted) {
        return;
      }
      ChildWrapper.LOG.warn("mronline sorts again without key prefixes, since the job's comparator does not follow them");
    }
    stock.sort(records, from, to, progress);
  }
}
