package mronline.hook.mapreduce.task;

import java.io.IOException;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The Hadoop keys of shared/mapreduce/parameters.ts. No other key is ever taken from a file. */
enum Parameter {
  MAP_MEMORY_MB("mapreduce.map.memory.mb", Kind.CONTAINER),
  MAP_VCORES("mapreduce.map.cpu.vcores", Kind.CONTAINER),
  REDUCE_MEMORY_MB("mapreduce.reduce.memory.mb", Kind.CONTAINER),
  REDUCE_VCORES("mapreduce.reduce.cpu.vcores", Kind.CONTAINER),
  SORT_MB("mapreduce.task.io.sort.mb", Kind.INTEGER),
  SPILL_PERCENT("mapreduce.map.sort.spill.percent", Kind.FRACTION),
  SORT_FACTOR("mapreduce.task.io.sort.factor", Kind.INTEGER),
  SHUFFLE_BUFFER_PERCENT("mapreduce.reduce.shuffle.input.buffer.percent", Kind.FRACTION),
  MERGE_PERCENT("mapreduce.reduce.shuffle.merge.percent", Kind.FRACTION),
  SINGLE_FETCH_PERCENT("mapreduce.reduce.shuffle.memory.limit.percent", Kind.FRACTION),
  IN_MEMORY_MERGE_COUNT("mapreduce.reduce.merge.inmem.threshold", Kind.INTEGER),
  RETAINED_INPUT_PERCENT("mapreduce.reduce.input.buffer.percent", Kind.FRACTION),
  PARALLEL_COPIES("mapreduce.reduce.shuffle.parallelcopies", Kind.INTEGER);

  private enum Kind { CONTAINER, INTEGER, FRACTION }

  private static final Pattern INTEGER = Pattern.compile("[0-9]{1,10}");
  private static final Pattern DECIMAL = Pattern.compile("([0-9]+[.]?[0-9]*|[.][0-9]+)([eE]-?[0-9]{1,2})?");
  /**
   * With a threshold within 16 bytes of the buffer's end, Hadoop can write a record over the metadata of others, and
   * the map dies in its sort. This share leaves 100 bytes of the smallest buffer.
   */
  private static final String HIGHEST_SPILL_PERCENT = "0.9999";

  final String key;
  private final Kind kind;

  Parameter(String key, Kind kind) {
    this.key = key;
    this.kind = kind;
  }

  /** Whether Hadoop can read the text as this parameter's kind of number. */
  boolean accepts(String text) {
    if (kind == Kind.FRACTION) {
      return DECIMAL.matcher(text).matches();
    }
    return INTEGER.matcher(text).matches() && Long.parseLong(text) <= Integer.MAX_VALUE;
  }

  /** A container's size is YARN's doing, so job.xml is no evidence of it. */
  boolean isReadBy(boolean map) {
    if (kind == Kind.CONTAINER) {
      return false;
    }
    return this == SORT_FACTOR || map != key.startsWith("mapreduce.reduce.");
  }

  static Map<String, String> valuesIn(Properties properties, String prefix) throws IOException {
    Map<String, String> values = new TreeMap<>();
    for (Parameter parameter : values()) {
      String value = properties.getProperty(prefix + parameter.key);
      if (value == null) {
        continue;
      }
      if (!parameter.accepts(value.trim())) {
        throw new IOException("the value of " + parameter.key + " is not a number of the right kind");
      }
      values.put(parameter.key, value.trim());
    }
    String spillPercent = values.get(SPILL_PERCENT.key);
    if (spillPercent != null && Double.parseDouble(spillPercent) > Double.parseDouble(HIGHEST_SPILL_PERCENT)) {
      values.put(SPILL_PERCENT.key, HIGHEST_SPILL_PERCENT);
    }
    return values;
  }
}
