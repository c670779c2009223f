package mronline.hook.am;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.util.Time;
import org.apache.hadoop.yarn.api.records.ContainerId;

/** The job's containers, shared by the allocator's, the launcher's and the dispatcher's threads. */
final class Grants {
  /** Hadoop neither launches nor releases the container of an attempt that is killed in between. */
  private static final long LONGEST_START_MS = 15_000;

  private final Map<ContainerId, Grant> held = new ConcurrentHashMap<>();
  private final Map<TaskAttemptId, Grant> launched = new ConcurrentHashMap<>();
  private final Map<TaskAttemptId, Grant> unacknowledged = new ConcurrentHashMap<>();

  void add(Grant grant) {
    held.put(grant.container.getId(), grant);
  }

  Grant of(ContainerId container) {
    return held.get(container);
  }

  Grant of(TaskAttemptId attempt) {
    return launched.get(attempt);
  }

  void drop(ContainerId container) {
    held.remove(container);
  }

  /** Under the lock that a heartbeat holds, so that the master sees a container as starting or running, and once. */
  synchronized void launch(Grant grant, TaskAttemptId attempt) {
    grant.launchedMs = System.currentTimeMillis();
    grant.attempt = attempt;
    launched.put(attempt, grant);
    unacknowledged.put(attempt, grant);
  }

  List<Grant> starting(TaskType type) {
    long nowMs = Time.monotonicNow();
    return held.values().stream()
        .filter(grant -> grant.type == type && grant.attempt == null && nowMs - grant.grantedMs < LONGEST_START_MS)
        .collect(Collectors.toList());
  }

  Collection<Grant> held() {
    return held.values();
  }

  /** For a master that does not know the job. */
  void forgetAcknowledgements() {
    unacknowledged.putAll(launched);
    launched.values().forEach(grant -> grant.toldRunningMb = 0);
  }

  /** Running attempts, and ended ones of whose end the master has not heard. */
  Collection<Grant> unacknowledged() {
    return unacknowledged.values();
  }

  /** `revision` is the grant's from before its state was read. */
  synchronized void acknowledge(Grant ended, int revision) {
    if (ended.revision == revision) {
      unacknowledged.remove(ended.attempt);
    }
  }

  synchronized void reportAgain(Grant grant) {
    grant.revision++;
    unacknowledged.put(grant.attempt, grant);
  }
}
