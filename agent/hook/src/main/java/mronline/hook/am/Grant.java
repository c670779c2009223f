package mronline.hook.am;

import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.util.Time;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.Resource;

/** A container that YARN has granted, from then until its attempt has ended. */
final class Grant {
  /** The object that Hadoop holds. Until launch it shows the job's own size, or Hadoop would release it. */
  final Container container;

  final TaskType type;
  final long grantedMs = Time.monotonicNow();
  /** The attempt that it was steered to; null if any fresh task may take it. */
  final TaskAttemptId steeredTo;

  /** The job's own size, as Hadoop asks for it. */
  final long ownMb;

  final SizeHistory sizes;
  /** As the ResourceManager has it. */
  volatile Resource size;
  /** What the NodeManager is known to allow. */
  volatile long usableMb;
  /** Null for the job's own settings. */
  volatile TaskConfiguration configuration;
  /** Null until launch. */
  volatile TaskAttemptId attempt;
  /** It ended before any of the user's code ran, and through our doing. */
  volatile boolean givenBack;

  /** Since the epoch. */
  volatile long launchedMs;

  volatile boolean killedForMemory;
  volatile boolean diedUnderOurSettings;
  volatile boolean forgiven;
  /** Rises when an end that may have been reported no longer stands. */
  volatile int revision;
  /** The size at which the master knows it to be running; 0 until it does. */
  volatile long toldRunningMb;

  Grant(Container container, TaskType type, long ownMb, TaskConfiguration configuration, TaskAttemptId steeredTo) {
    this.container = container;
    this.type = type;
    this.size = container.getResource();
    this.usableMb = size.getMemorySize();
    this.sizes = new SizeHistory(usableMb);
    this.ownMb = ownMb;
    this.configuration = configuration;
    this.steeredTo = steeredTo;
  }

  String configurationId() {
    TaskConfiguration current = configuration;
    return current == null ? "" : current.id;
  }

  /** A second ApplicationMaster numbers its attempts from 1000, a third from 2000. */
  static boolean isRetry(TaskAttemptId attempt) {
    return attempt.getId() % 1000 != 0;
  }
}
