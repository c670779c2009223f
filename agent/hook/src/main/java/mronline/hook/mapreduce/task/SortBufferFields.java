package mronline.hook.mapreduce.task;

import java.lang.reflect.Field;
import java.util.concurrent.locks.Lock;
import mronline.hook.Reflection;
import org.apache.hadoop.mapred.MapTask.MapOutputBuffer;

/** The private accounting of Hadoop's circular sort buffer. Making one is the probe: it throws if a field differs. */
final class SortBufferFields {
  /** Each record's metadata. */
  static final int METADATA_BYTES = 16;

  private final Field buffer = field("kvbuffer", byte[].class);
  private final Field softLimit = field("softLimit", int.class);
  private final Field countdown = field("bufferRemaining", int.class);
  private final Field nextMetadataIndex = field("kvindex", int.class);
  private final Field spilledMetadataIndex = field("kvend", int.class);
  private final Field dataEnd = field("bufindex", int.class);
  private final Field equator = field("equator", int.class);
  private final Field spillLock = field("spillLock", Lock.class);
  private final Field spillInProgress = field("spillInProgress", boolean.class);
  private final Field finishedSpills = field("numSpills", int.class);

  SortBufferFields() throws ReflectiveOperationException {
    Reflection.requireConstant(MapOutputBuffer.class, "METASIZE", METADATA_BYTES);
  }

  /**
   * Call between records, holding the collector's monitor. Hadoop looks at the threshold only when a countdown of bytes
   * runs out, and the same countdown keeps new records off unspilled ones. So it may always be shortened, but is
   * lengthened only while no spill holds part of the buffer, and never beyond the free space.
   */
  void setThreshold(MapOutputBuffer<?, ?> collector, float share) throws IllegalAccessException {
    Lock lock = (Lock) spillLock.get(collector);
    lock.lock();
    try {
      int length = ((byte[]) buffer.get(collector)).length;
      int limit = (int) (length * share);
      int loweredBy = softLimit.getInt(collector) - limit;
      softLimit.setInt(collector, limit);
      if (holdsNoSpill(collector, length)) {
        int freeBytes = Math.floorMod(4 * nextMetadataIndex.getInt(collector) - dataEnd.getInt(collector), length);
        int usedBytes = length - freeBytes;
        countdown.setInt(collector, Math.min(freeBytes - 2 * METADATA_BYTES, limit - usedBytes));
      } else if (loweredBy > 0 && countdown.getInt(collector) > 0) {
        // Hadoop counts afresh from the new threshold when it takes the spill's space back.
        countdown.setInt(collector, Math.max(0, countdown.getInt(collector) - loweredBy));
      }
    } finally {
      lock.unlock();
    }
  }

  /** Read without the lock, which a flush holds throughout its sort; the count can be off by one for an instant. */
  int startedSpills(MapOutputBuffer<?, ?> collector) {
    return Reflection.<Integer>value(finishedSpills, collector) + (Reflection.<Boolean>value(spillInProgress, collector) ? 1 : 0);
  }

  private boolean holdsNoSpill(MapOutputBuffer<?, ?> collector, int length) throws IllegalAccessException {
    int origin = equator.getInt(collector);
    int spilledEnd = (4 * spilledMetadataIndex.getInt(collector) + METADATA_BYTES) % length;
    return !spillInProgress.getBoolean(collector) && spilledEnd == origin - origin % METADATA_BYTES;
  }

  static Field field(String name, Class<?> type) throws NoSuchFieldException {
    return Reflection.field(MapOutputBuffer.class, name, type);
  }
}
