package mronline.hook.evidence;

import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.mapred.JobConf;

/** The program that made a job; see Tool in evidence.proto. */
enum Tool {
  UNSPECIFIED(null),
  DISTCP("distcp.", "org/apache/hadoop/tools/"),
  SQOOP_IMPORT("sqoop.", "org/apache/sqoop/", "com/cloudera/sqoop/"),
  SQOOP_EXPORT(null),
  SQOOP_OTHER(null),
  HIVE("hive.", "org/apache/hadoop/hive/", "org/apache/hive/"),
  HIVE_MAINTENANCE("hive.", "org/apache/hadoop/hive/", "org/apache/hive/"),
  PIG("pig.", "org/apache/pig/");

  private static final String SQOOP = "org/apache/sqoop/mapreduce/";
  /** Each only hands rows to the output format, and keeps large objects in the attempt's work folder. */
  private static final List<String> SQOOP_FILE_MAPPERS =
      Arrays.asList("TextImportMapper", "SequenceFileImportMapper", "AvroImportMapper", "parquet/hadoop/HadoopParquetImportMapper");

  private static final String PIG_LAYER = "org/apache/pig/backend/hadoop/executionengine/mapReduceLayer/";
  private static final List<String> PIG_MAPPERS =
      Arrays.asList(
          "PigMapOnly$Map", "PigGenericMapReduce$Map", "PigGenericMapReduce$MapWithComparator",
          "PigGenericMapReduce$MapWithPartitionIndex", "PigMapReduceCounter$PigMapCounter");

  /** What its source shows is in the master's rules, so its code in these packages is not read. */
  final List<String> ownPackages;
  /** Its settings name many classes that no task runs. Null for none. */
  private final String keyPrefix;

  Tool(String keyPrefix, String... ownPackages) {
    this.keyPrefix = keyPrefix;
    this.ownPackages = Arrays.asList(ownPackages);
  }

  boolean ownsKey(String key) {
    return keyPrefix != null && key.startsWith(keyPrefix);
  }

  static String mapperOf(JobConf conf) {
    return ClassNames.internal(conf.getTrimmed(Stage.MAP.usesNewApi(conf) ? "mapreduce.job.map.class" : "mapred.mapper.class", ""));
  }

  static Tool of(JobConf conf) {
    String mapper = mapperOf(conf);
    boolean ofSqoop = mapper.startsWith("org/apache/sqoop/") || mapper.startsWith("com/cloudera/sqoop/");
    // Connectors to other databases bring their own mappers, but Sqoop sets this key for them too.
    if (conf.getRaw("sqoop.mapreduce.export.table.class") != null || (ofSqoop && mapper.contains("Export"))) {
      return SQOOP_EXPORT;
    }
    if (ofSqoop) {
      return isAmong(SQOOP, SQOOP_FILE_MAPPERS, mapper) ? SQOOP_IMPORT : SQOOP_OTHER;
    }
    if (mapper.startsWith("org/apache/hadoop/hive/ql/")) {
      return mapper.equals("org/apache/hadoop/hive/ql/exec/mr/ExecMapper") ? HIVE : HIVE_MAINTENANCE;
    }
    if (isAmong(PIG_LAYER, PIG_MAPPERS, mapper)) {
      return PIG;
    }
    return mapper.equals("org/apache/hadoop/tools/mapred/CopyMapper") ? DISTCP : UNSPECIFIED;
  }

  private static boolean isAmong(String prefix, List<String> names, String name) {
    return name.startsWith(prefix) && names.contains(name.substring(prefix.length()));
  }
}
