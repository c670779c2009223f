package mronline.hook.mapreduce.task;

import java.util.Map;
import mronline.hook.task.JsonObject;

/** The part of a running task that can be changed. The watcher's thread calls it, so no method waits for the task. */
interface LiveTarget {
  /** Takes the values that it can still apply safely, and passes over the rest. */
  void change(Map<String, String> wanted);

  /** Adds its state to a report, and the changes that have taken effect to the values in force. */
  void describe(JsonObject report, Map<String, String> inForce);

  /** Whether a prompt change could still spare the task a trip to disk. */
  boolean isUrgent();
}
