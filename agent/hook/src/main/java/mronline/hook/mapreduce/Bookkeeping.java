package mronline.hook.mapreduce;

import mronline.hook.yarn.Grant;
import mronline.hook.yarn.Grants;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEventType;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.event.EventHandler;

/** Keeps our record and Hadoop's counters true as the events of an attempt pass by. */
final class Bookkeeping implements EventHandler<TaskAttemptEvent> {
  private final Grants<TaskAttemptId> grants;
  private final EventHandler<TaskAttemptEvent> next;

  Bookkeeping(Grants<TaskAttemptId> grants, EventHandler<TaskAttemptEvent> next) {
    this.grants = grants;
    this.next = next;
  }

  @Override
  public void handle(TaskAttemptEvent event) {
    Grant<TaskAttemptId> grant = grants.of(event.getTaskAttemptID());
    if (grant != null) {
      // Should this event end the attempt, the MB-milliseconds counters take the size from here.
      Resource mean = Resource.newInstance(grant.size);
      mean.setMemorySize(Math.round(grant.sizes.meanMb(grant.launchedMs, System.currentTimeMillis())));
      grant.container.setResource(mean);
    }
    next.handle(event);
    TaskAttemptEventType type = event.getType();
    // Either takes back the success of a map whose output is lost.
    if (grant != null && (type == TaskAttemptEventType.TA_TOO_MANY_FETCH_FAILURE || type == TaskAttemptEventType.TA_KILL)) {
      grants.reportAgain(grant);
    }
  }
}
