package mronline.hook.mapreduce.task;

import java.lang.reflect.Field;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import mronline.hook.Reflection;
import org.apache.hadoop.mapreduce.task.reduce.MergeManagerImpl;

/** The private state of Hadoop's merge manager. Making one is the probe: it throws if a field differs. */
final class MergerFields {
  final Field bufferBytes = field("memoryLimit", long.class);
  final Field largestFetchBytes = field("maxSingleShuffleLimit", long.class);
  final Field thresholdBytes = field("mergeThreshold", long.class);

  private final Field filesOnDisk = field("onDiskMapOutputs", Set.class);
  private final Field mergeThread = field("inMemoryMerger", Thread.class);
  private final Field pendingMerges;

  MergerFields() throws NoSuchFieldException {
    pendingMerges = Reflection.field(mergeThread.getType(), "numPending", AtomicInteger.class);
  }

  /** Call holding the manager's monitor. */
  boolean usesDisk(Object manager) {
    return Reflection.<AtomicInteger>value(pendingMerges, Reflection.value(mergeThread, manager)).get() > 0
        || !Reflection.<Set<?>>value(filesOnDisk, manager).isEmpty();
  }

  private static Field field(String name, Class<?> type) throws NoSuchFieldException {
    return Reflection.field(MergeManagerImpl.class, name, type);
  }
}
