package mronline.hook.mapreduce;

import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;

/** What MapReduce's ids mean to us. */
final class Ids {
  private Ids() {}

  static String stageOf(TaskType type) {
    return type == TaskType.MAP ? "map" : "reduce";
  }

  /** A second ApplicationMaster numbers its attempts from 1000, a third from 2000. */
  static boolean isRetry(TaskAttemptId attempt) {
    return attempt.getId() % 1000 != 0;
  }
}
