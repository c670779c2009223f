package mronline.hook.mapreduce.task;

import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableUtils;

/** Which bytes of a serialized key its comparator goes by, for those that compare one byte after another. */
enum KeyFormat {
  TEXT(Text.class, Text.Comparator.class, 1, Integer.MAX_VALUE, false),
  BYTES(BytesWritable.class, BytesWritable.Comparator.class, Integer.BYTES, Integer.MAX_VALUE, false),
  INT(IntWritable.class, IntWritable.Comparator.class, 0, Integer.BYTES, true),
  LONG(LongWritable.class, LongWritable.Comparator.class, 0, Long.BYTES, true);

  private final Class<?> key;
  private final Class<?> comparator;
  /** The header is the length that comes before a key's own bytes. */
  final int leastHeaderBytes;
  final int mostBytes;
  final boolean signed;

  KeyFormat(Class<?> key, Class<?> comparator, int leastHeaderBytes, int mostBytes, boolean signed) {
    this.key = key;
    this.comparator = comparator;
    this.leastHeaderBytes = leastHeaderBytes;
    this.mostBytes = mostBytes;
    this.signed = signed;
  }

  /** Null for any other key or comparator. A subclass counts as another: Hadoop's own decreasing order is one. */
  static KeyFormat of(Object keyClass, Object comparator) {
    for (KeyFormat format : values()) {
      if (format.key == keyClass && format.comparator == comparator.getClass()) {
        return format;
      }
    }
    return null;
  }

  int headerBytes(byte first) {
    return this == TEXT ? WritableUtils.decodeVIntSize(first) : leastHeaderBytes;
  }
}
