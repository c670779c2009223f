package mronline.hook.mapreduce.task;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import mronline.hook.Reflection;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.mapred.MapTask.MapOutputBuffer;
import org.apache.hadoop.util.IndexedSortable;

/**
 * A spill's records, with their metadata repacked in place for the length of a sort. Hadoop keeps four ints for each.
 * Packed, the first half is the partition followed by the start of the key, and orders most pairs by itself.
 */
final class PrefixedRecords implements IndexedSortable {
  /** Offsets in a record's metadata, as Hadoop has it. */
  private static final int VALUE_START = 0;
  private static final int KEY_START = 4;
  private static final int PARTITION = 8;
  private static final int VALUE_LENGTH = 12;
  /** And while it is packed. */
  private static final int PREFIX = 0;
  private static final int PACKED_KEY_START = 8;
  private static final int LENGTHS = 12;

  private final byte[] buffer;
  private final ByteBuffer metadata;
  private final RawComparator<?> comparator;
  private final KeyFormat format;
  private final int mostRecords;
  /** What the partition and the sign bit leave of a long. */
  private final int keyBits;
  private int valueLengthBits;
  /** A serialized key of up to this length is all in its prefix. */
  private int wholeKeyBytes;

  PrefixedRecords(byte[] buffer, int partitions, RawComparator<?> comparator, KeyFormat format) {
    this.buffer = buffer;
    this.comparator = comparator;
    this.format = format;
    metadata = ByteBuffer.wrap(buffer).order(ByteOrder.nativeOrder());
    mostRecords = buffer.length / SortBufferFields.METADATA_BYTES;
    keyBits = Long.SIZE - 1 - bitsOf(partitions - 1);
  }

  static void requireKnownLayout() throws ReflectiveOperationException {
    Reflection.requireConstant(MapOutputBuffer.class, "VALSTART", VALUE_START / Integer.BYTES);
    Reflection.requireConstant(MapOutputBuffer.class, "KEYSTART", KEY_START / Integer.BYTES);
    Reflection.requireConstant(MapOutputBuffer.class, "PARTITION", PARTITION / Integer.BYTES);
    Reflection.requireConstant(MapOutputBuffer.class, "VALLEN", VALUE_LENGTH / Integer.BYTES);
  }

  /** Returns false, with nothing changed, if keys and values are too long for their lengths to share an int. */
  boolean pack(int from, int to) {
    int keyLengthMask = 0;
    int valueLengthMask = 0;
    for (int record = from; record < to; record++) {
      keyLengthMask |= stockKeyLength(offsetOf(record));
      valueLengthMask |= metadata.getInt(offsetOf(record) + VALUE_LENGTH);
    }
    valueLengthBits = bitsOf(valueLengthMask);
    if (bitsOf(keyLengthMask) + valueLengthBits >= Integer.SIZE) {
      return false;
    }
    int skipped = sharedBytes(from, to);
    wholeKeyBytes = format.leastHeaderBytes + skipped + keyBits / Byte.SIZE;
    for (int record = from; record < to; record++) {
      packOne(offsetOf(record), skipped);
    }
    return true;
  }

  void unpack(int from, int to) {
    for (int record = from; record < to; record++) {
      int at = offsetOf(record);
      int partition = (int) (metadata.getLong(at + PREFIX) >>> keyBits);
      int keyStart = metadata.getInt(at + PACKED_KEY_START);
      int valueStart = keyStart + packedKeyLength(at);
      int valueLength = metadata.getInt(at + LENGTHS) & ~(-1 << valueLengthBits);
      metadata.putInt(at + VALUE_START, valueStart).putInt(at + KEY_START, keyStart);
      metadata.putInt(at + PARTITION, partition).putInt(at + VALUE_LENGTH, valueLength);
    }
  }

  /** After the sort: asks the comparator about each step from one prefix to the next. */
  boolean keysFollowPrefixes(int from, int to) {
    for (int record = from + 1; record < to; record++) {
      int before = offsetOf(record - 1);
      int at = offsetOf(record);
      long differing = metadata.getLong(before + PREFIX) ^ metadata.getLong(at + PREFIX);
      if (differing != 0 && differing >>> keyBits == 0 && compareKeys(before, at) >= 0) {
        return false;
      }
    }
    return true;
  }

  @Override
  public int compare(int oneRecord, int otherRecord) {
    int one = offsetOf(oneRecord);
    int other = offsetOf(otherRecord);
    int order = Long.signum(metadata.getLong(one + PREFIX) - metadata.getLong(other + PREFIX));
    if (order != 0) {
      return order;
    }
    int length = packedKeyLength(one);
    return length <= wholeKeyBytes && length == packedKeyLength(other) ? 0 : compareKeys(one, other);
  }

  @Override
  public void swap(int oneRecord, int otherRecord) {
    int one = offsetOf(oneRecord);
    int other = offsetOf(otherRecord);
    long first = metadata.getLong(one);
    long second = metadata.getLong(one + Long.BYTES);
    metadata.putLong(one, metadata.getLong(other)).putLong(one + Long.BYTES, metadata.getLong(other + Long.BYTES));
    metadata.putLong(other, first).putLong(other + Long.BYTES, second);
  }

  private void packOne(int at, int skipped) {
    int start = comparedStart(at);
    int length = comparedLength(at, start);
    long key = 0;
    for (int index = skipped; index < skipped + Long.BYTES; index++) {
      key = key << Byte.SIZE | (index < length ? buffer[start + index] & 0xff : 0);
    }
    if (format.signed && skipped == 0) {
      key ^= Long.MIN_VALUE;
    }
    long prefix = (long) metadata.getInt(at + PARTITION) << keyBits | key >>> (Long.SIZE - keyBits);
    int keyStart = metadata.getInt(at + KEY_START);
    int lengths = stockKeyLength(at) << valueLengthBits | metadata.getInt(at + VALUE_LENGTH);
    metadata.putLong(at + PREFIX, prefix).putInt(at + PACKED_KEY_START, keyStart).putInt(at + LENGTHS, lengths);
  }

  /** A start that all keys have in common, such as "https://", would tell none apart. */
  private int sharedBytes(int from, int to) {
    int firstStart = comparedStart(offsetOf(from));
    int shared = comparedLength(offsetOf(from), firstStart);
    for (int record = from + 1; record < to && shared > 0; record++) {
      int start = comparedStart(offsetOf(record));
      int most = Math.min(shared, comparedLength(offsetOf(record), start));
      shared = 0;
      while (shared < most && buffer[start + shared] == buffer[firstStart + shared]) {
        shared++;
      }
    }
    return shared;
  }

  /** The buffer is a ring, so a spill's records may be numbered past its end. */
  private int offsetOf(int record) {
    return (record < mostRecords ? record : record - mostRecords) * SortBufferFields.METADATA_BYTES;
  }

  private int stockKeyLength(int at) {
    return metadata.getInt(at + VALUE_START) - metadata.getInt(at + KEY_START);
  }

  private int comparedStart(int at) {
    int start = metadata.getInt(at + KEY_START);
    return stockKeyLength(at) > 0 ? start + format.headerBytes(buffer[start]) : start;
  }

  private int comparedLength(int at, int start) {
    return Math.max(0, Math.min(format.mostBytes, metadata.getInt(at + VALUE_START) - start));
  }

  private int packedKeyLength(int at) {
    return metadata.getInt(at + LENGTHS) >>> valueLengthBits;
  }

  private int compareKeys(int one, int other) {
    return comparator.compare(
        buffer, metadata.getInt(one + PACKED_KEY_START), packedKeyLength(one),
        buffer, metadata.getInt(other + PACKED_KEY_START), packedKeyLength(other));
  }

  private static int bitsOf(int value) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(value);
  }
}
