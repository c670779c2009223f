package mronline.hook.mapreduce;

import java.util.EnumSet;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import mronline.hook.yarn.Grant;
import mronline.hook.yarn.Grants;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskId;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttemptStateInternal;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptDiagnosticsUpdateEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEventType;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptKillEvent;
import org.apache.hadoop.yarn.event.EventHandler;

/**
 * Marks the death of an attempt under our settings, and where its task may run twice turns it into a kill, which costs
 * the task no attempt and the node no mark. Exits, exceptions and time-outs all pass here. A bug of the job's own comes
 * back in the retry, which has the job's own settings and is not forgiven. It needs no master.
 */
final class Forgiveness implements EventHandler<TaskAttemptEvent> {
  /** Job histories keep these words, and shared/failure.ts looks for them there. */
  private static final String MARK = "It ran with settings from mronline";
  private static final String NO_ROOM = "Its node had no room for it to grow.";
  private static final String FORGIVEN = MARK + ", so this does not count as a failure.";
  private static final Set<TaskAttemptEventType> DEATHS =
      EnumSet.of(TaskAttemptEventType.TA_CONTAINER_COMPLETED, TaskAttemptEventType.TA_FAILMSG, TaskAttemptEventType.TA_TIMED_OUT);
  private static final Set<TaskAttemptStateInternal> ALIVE =
      EnumSet.of(TaskAttemptStateInternal.ASSIGNED, TaskAttemptStateInternal.RUNNING, TaskAttemptStateInternal.COMMIT_PENDING);

  /** The master's wish to end an attempt that is held and cannot grow. It is judged on the dispatcher's thread like any other death. */
  static final class Abandon extends TaskAttemptEvent {
    Abandon(TaskAttemptId attempt) {
      super(attempt, TaskAttemptEventType.TA_KILL);
    }
  }

  private final Grants<TaskAttemptId> grants;
  private final Function<TaskAttemptId, TaskAttemptStateInternal> stateOf;
  private final EventHandler<TaskAttemptEvent> stock;
  private final Set<TaskId> forgivenTasks = new HashSet<>();

  Forgiveness(Grants<TaskAttemptId> grants, Function<TaskAttemptId, TaskAttemptStateInternal> stateOf, EventHandler<TaskAttemptEvent> stock) {
    this.grants = grants;
    this.stateOf = stateOf;
    this.stock = stock;
  }

  @Override
  public void handle(TaskAttemptEvent event) {
    TaskAttemptId id = event.getTaskAttemptID();
    Grant<TaskAttemptId> grant = grants.of(id);
    if (event instanceof Abandon) {
      // A commit is not atomic, so a healthy attempt is never stopped in one.
      if (grant != null && stateOf.apply(id) == TaskAttemptStateInternal.RUNNING && forgives(grant)) {
        stock.handle(new TaskAttemptKillEvent(id, NO_ROOM + " " + FORGIVEN));
      }
    } else if (grant == null || !DEATHS.contains(event.getType()) || !ALIVE.contains(stateOf.apply(id))) {
      stock.handle(event);
    } else if (grant.givenBack) {
      // Settings that could not be applied count as a death, so that the master does not send them again.
      grant.forgiven = grant.diedUnderOurSettings = grant.configuration != null;
      stock.handle(new TaskAttemptKillEvent(id, "mronline gave its container back before any of the job's code ran."));
    } else if (!mayBeOurs(grant)) {
      stock.handle(event);
    } else if (forgives(grant)) {
      stock.handle(new TaskAttemptKillEvent(id, FORGIVEN));
    } else {
      grant.diedUnderOurSettings = true;
      stock.handle(new TaskAttemptDiagnosticsUpdateEvent(id, MARK + "."));
      stock.handle(event);
    }
  }

  /**
   * A smaller container alone is forgivable only where memory is enforced. There a task may have been held, and have
   * lost a connection by that. Elsewhere it explains nothing but a kill for memory.
   */
  private static boolean mayBeOurs(Grant<TaskAttemptId> grant) {
    if (grant.configuration == null) {
      return false;
    }
    boolean wasSmaller = grant.sizes.smallestMb() < grant.ownMb;
    return grant.configuration.changesProgram || (wasSmaller && (grant.configuration.forgivable || grant.killedForMemory));
  }

  private boolean forgives(Grant<TaskAttemptId> grant) {
    boolean forgiven = grant.configuration != null && grant.configuration.forgivable && forgivenTasks.add(grant.attempt.getTaskId());
    grant.forgiven |= forgiven;
    grant.diedUnderOurSettings |= forgiven;
    return forgiven;
  }
}
