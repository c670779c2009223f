package mronline.hook.mapreduce;

import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;

/** What MapReduce's ids mean to us. */
final class Ids {
  private static final int NUMBERS_PER_APPLICATION_ATTEMPT = 1000;

  private Ids() {}

  static String stageOf(TaskType type) {
    return type == TaskType.MAP ? "map" : "reduce";
  }

  /** A second ApplicationMaster numbers its attempts from 1000, a third from 2000. */
  static int firstNumber(ApplicationAttemptId application) {
    return (application.getAttemptId() - 1) * NUMBERS_PER_APPLICATION_ATTEMPT;
  }

  static boolean isRetry(TaskAttemptId attempt) {
    return attempt.getId() % NUMBERS_PER_APPLICATION_ATTEMPT != 0;
  }
}
