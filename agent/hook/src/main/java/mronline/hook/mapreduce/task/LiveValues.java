package mronline.hook.mapreduce.task;

import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.mapred.JobConf;

/** Vets the values wanted for a running task, and records those applied. */
final class LiveValues {
  final Map<String, String> applied = new ConcurrentHashMap<>();

  private final JobConf job;
  private final Set<String> finalKeys;

  LiveValues(JobConf job) {
    this.job = job;
    this.finalKeys = job.getFinalParameters();
  }

  /** Whether a new value is wanted for the parameter, and allowed. Both ends of the range are included. */
  boolean admits(Map<String, String> wanted, Parameter parameter, double least, double most) {
    String text = wanted.get(parameter.key);
    if (text == null || text.equals(applied.get(parameter.key))) {
      return false;
    }
    if (finalKeys.contains(parameter.key)) {
      return refuse(parameter, text, "the key is final");
    }
    double value = Double.parseDouble(text);
    return (value >= least && value <= most) || refuse(parameter, text, "it is outside " + least + " to " + most);
  }

  /** For a value that Hadoop reads late, this is the whole change. */
  void set(Map<String, String> wanted, Parameter parameter) {
    String text = wanted.get(parameter.key);
    Overrides.set(parameter.key, Objects.toString(job.getRaw(parameter.key), ""), text).forEach((key, value) -> job.set(key, value, "mronline"));
    applied.put(parameter.key, text);
    ChildWrapper.LOG.info("mronline changed {} to {} in the running task", parameter.key, text);
  }

  private static boolean refuse(Parameter parameter, String text, String reason) {
    ChildWrapper.LOG.info("mronline does not change {} to {}: {}", parameter.key, text, reason);
    return false;
  }
}
