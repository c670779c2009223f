package mronline.hook.mapreduce;

import java.util.function.Function;
import mronline.hook.yarn.Grant;
import mronline.hook.yarn.Grants;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptState;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEventType;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.event.EventHandler;

/** Keeps our record and Hadoop's counters true as the events of an attempt pass by. */
final class Bookkeeping implements EventHandler<TaskAttemptEvent> {
  private final Grants<TaskAttemptId> grants;
  private final Function<TaskAttemptId, TaskAttemptState> stateOf;
  private final Listener listener;
  private final EventHandler<TaskAttemptEvent> next;

  interface Listener {
    void retryScheduled(TaskAttemptId attempt);

    void ended(Grant<TaskAttemptId> grant, boolean succeeded);
  }

  Bookkeeping(
      Grants<TaskAttemptId> grants, Function<TaskAttemptId, TaskAttemptState> stateOf, Listener listener, EventHandler<TaskAttemptEvent> next) {
    this.grants = grants;
    this.stateOf = stateOf;
    this.listener = listener;
    this.next = next;
  }

  static boolean isEnd(TaskAttemptState state) {
    return state == TaskAttemptState.SUCCEEDED || state == TaskAttemptState.FAILED || state == TaskAttemptState.KILLED;
  }

  @Override
  public void handle(TaskAttemptEvent event) {
    TaskAttemptId id = event.getTaskAttemptID();
    TaskAttemptEventType type = event.getType();
    // Before the allocator can have it, or it would pass for a first attempt.
    if ((type == TaskAttemptEventType.TA_SCHEDULE || type == TaskAttemptEventType.TA_RESCHEDULE) && Ids.isRetry(id)) {
      listener.retryScheduled(id);
    }
    Grant<TaskAttemptId> grant = grants.of(id);
    if (grant != null) {
      // Should this event end the attempt, the MB-milliseconds counters take the size from here.
      Resource mean = Resource.newInstance(grant.size);
      mean.setMemorySize(Math.round(grant.sizes.meanMb(grant.launchedMs, System.currentTimeMillis())));
      grant.container.setResource(mean);
    }
    next.handle(event);
    if (grant == null) {
      return;
    }
    // Either takes back the success of a map whose output is lost.
    boolean takenBack = type == TaskAttemptEventType.TA_TOO_MANY_FETCH_FAILURE || type == TaskAttemptEventType.TA_KILL;
    if (takenBack) {
      grants.reportAgain(grant);
    }
    TaskAttemptState state = stateOf.apply(id);
    if (isEnd(state) && (!grant.ended || takenBack)) {
      grant.ended = true;
      listener.ended(grant, state == TaskAttemptState.SUCCEEDED);
    }
  }
}
