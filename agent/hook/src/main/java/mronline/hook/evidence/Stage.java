package mronline.hook.evidence;

import org.apache.hadoop.mapred.JobConf;

/** A job's maps, or its reducers. */
enum Stage {
  MAP("map"),
  REDUCE("reduce");

  /** As in the keys of its settings. */
  final String word;

  Stage(String word) {
    this.word = word;
  }

  static Stage lastOf(JobConf conf) {
    return conf.getNumReduceTasks() > 0 ? REDUCE : MAP;
  }

  boolean usesNewApi(JobConf conf) {
    return this == MAP ? conf.getUseNewMapper() : conf.getUseNewReducer();
  }
}
