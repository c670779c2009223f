package mronline.hook.mapreduce.task;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Values for this JVM alone. A key refers to a variable, which the configuration sets to the job's own value and a
 * system property, which Hadoop prefers, to ours. So a job that this task submits from its configuration gets the own.
 */
final class Overrides {
  private Overrides() {}

  /** Returns the entries to add to the file. */
  static Map<String, String> set(JobXml jobXml, String key, String value) {
    return isReadRaw(jobXml) ? Collections.singletonMap(key, value) : set(key, jobXml.value(key), value);
  }

  /** Returns the entries to add to the configuration. `ownValue` is its text there, or empty where it has none. */
  static Map<String, String> set(String key, String ownValue, String value) {
    if (ownValue.isEmpty()) {
      return Collections.singletonMap(key, value);
    }
    System.setProperty(variable(key), value);
    Map<String, String> entries = new LinkedHashMap<>();
    // This job may itself have come from a tuned task.
    if (!ownValue.equals(reference(key))) {
      entries.put(variable(key), ownValue);
      entries.put(key, reference(key));
    }
    return entries;
  }

  /** What Hadoop reads in this JVM for a key of this file. */
  static String valueIn(JobXml jobXml, String key) {
    String text = jobXml.value(key);
    return text.equals(reference(key)) ? System.getProperty(variable(key), jobXml.value(variable(key))) : text;
  }

  /** Pipes, and collectors such as Hadoop's native one, hand the configuration to C++ with its variables unexpanded. */
  private static boolean isReadRaw(JobXml jobXml) {
    return !jobXml.value("mapreduce.pipes.executable").isEmpty() || jobXml.value(LiveChanges.COLLECTOR_KEY).contains("Native");
  }

  private static String variable(String key) {
    return "mronline.task." + key;
  }

  private static String reference(String key) {
    return "${" + variable(key) + "}";
  }
}
