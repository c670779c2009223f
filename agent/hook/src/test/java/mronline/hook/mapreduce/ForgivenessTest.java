package mronline.hook.mapreduce;

import static mronline.hook.mapreduce.Fixtures.attempt;
import static mronline.hook.mapreduce.Fixtures.configuration;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import mronline.hook.yarn.Grant;
import mronline.hook.yarn.Grants;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptState;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttemptStateInternal;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptDiagnosticsUpdateEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEventType;
import org.junit.jupiter.api.Test;

class ForgivenessTest implements Bookkeeping.Listener {
  private static final String TUNED = configuration(256, ", 'forgivable': true, 'changesProgram': true");
  private static final String ONLY_SMALLER = configuration(256, ", 'forgivable': true");

  private final Grants<TaskAttemptId> grants = new Grants<>();
  private final List<TaskAttemptEvent> heard = new ArrayList<>();
  private TaskAttemptStateInternal state = TaskAttemptStateInternal.RUNNING;
  private final Forgiveness forgiveness = new Forgiveness(grants, attempt -> state, heard::add);
  private final List<Boolean> endsSucceeded = new ArrayList<>();
  private int containers = 1;

  @Override
  public void retryScheduled(TaskAttemptId attempt) {}

  @Override
  public void ended(Grant<TaskAttemptId> grant, boolean succeeded) {
    endsSucceeded.add(succeeded);
  }

  private Grant<TaskAttemptId> run(int task, int number, String configuration) {
    Grant<TaskAttemptId> grant = Fixtures.grant(++containers, 256, configuration);
    grants.add(grant);
    grants.launch(grant, attempt(TaskType.MAP, task, number));
    return grant;
  }

  /** What Hadoop hears in the end. */
  private TaskAttemptEventType after(Grant<TaskAttemptId> grant, TaskAttemptEventType type) {
    heard.clear();
    forgiveness.handle(new TaskAttemptEvent(grant.attempt, type));
    return heard.get(heard.size() - 1).getType();
  }

  @Test
  void eachWayOfDyingUnderOurSettingsBecomesAKill() {
    assertEquals(TaskAttemptEventType.TA_KILL, after(run(0, 0, TUNED), TaskAttemptEventType.TA_FAILMSG));
    assertEquals(TaskAttemptEventType.TA_KILL, after(run(1, 0, TUNED), TaskAttemptEventType.TA_TIMED_OUT));
    assertEquals(TaskAttemptEventType.TA_KILL, after(run(2, 0, TUNED), TaskAttemptEventType.TA_CONTAINER_COMPLETED));
  }

  @Test
  void onlyOnceForEachTask() {
    after(run(0, 0, TUNED), TaskAttemptEventType.TA_FAILMSG);
    assertEquals(TaskAttemptEventType.TA_FAILMSG, after(run(0, 1, TUNED), TaskAttemptEventType.TA_FAILMSG));
  }

  @Test
  void aFailureUnderTheJobsOwnSettingsOrByTheUsersWishStands() {
    assertEquals(TaskAttemptEventType.TA_FAILMSG, after(run(0, 0, null), TaskAttemptEventType.TA_FAILMSG));
    assertEquals(1, heard.size());
    assertEquals(TaskAttemptEventType.TA_FAILMSG_BY_CLIENT, after(run(1, 0, TUNED), TaskAttemptEventType.TA_FAILMSG_BY_CLIENT));
  }

  @Test
  void whereMemoryIsEnforcedASmallerContainerExcusesAnyDeath() {
    assertEquals(TaskAttemptEventType.TA_KILL, after(run(0, 0, ONLY_SMALLER), TaskAttemptEventType.TA_CONTAINER_COMPLETED));
    assertEquals(TaskAttemptEventType.TA_KILL, after(run(1, 0, ONLY_SMALLER), TaskAttemptEventType.TA_FAILMSG));
  }

  @Test
  void elsewhereItIsBlamedOnlyForAKillForMemory() {
    Grant<TaskAttemptId> stuck = run(0, 0, configuration(256, ""));
    Grant<TaskAttemptId> killed = run(1, 0, configuration(256, ""));
    killed.killedForMemory = true;
    after(stuck, TaskAttemptEventType.TA_TIMED_OUT);
    after(killed, TaskAttemptEventType.TA_CONTAINER_COMPLETED);
    assertEquals(Arrays.asList(false, true), Arrays.asList(stuck.diedUnderOurSettings, killed.diedUnderOurSettings));
  }

  @Test
  void aTaskThatMustRunOnceIsNeverEndedByUsAndItsFailureIsMarked() {
    Grant<TaskAttemptId> grant = run(0, 0, configuration(256, ", 'changesProgram': true"));
    forgiveness.handle(new Forgiveness.Abandon(grant.attempt));
    assertEquals(Collections.emptyList(), heard);
    assertEquals(TaskAttemptEventType.TA_FAILMSG, after(grant, TaskAttemptEventType.TA_FAILMSG));
    assertTrue(((TaskAttemptDiagnosticsUpdateEvent) heard.get(0)).getDiagnosticInfo().contains("settings from mronline"));
  }

  @Test
  void anAttemptIsNotStoppedInItsCommit() {
    state = TaskAttemptStateInternal.COMMIT_PENDING;
    forgiveness.handle(new Forgiveness.Abandon(run(0, 0, TUNED).attempt));
    assertEquals(Collections.emptyList(), heard);
  }

  @Test
  void aMapWhoseOutputIsLostIsReportedAgain() {
    Grant<TaskAttemptId> grant = run(0, 0, TUNED);
    state = TaskAttemptStateInternal.SUCCEEDED;
    grants.acknowledge(grant, grant.revision);
    int revisionInFlight = grant.revision;
    new Bookkeeping(grants, attempt -> TaskAttemptState.FAILED, this, forgiveness).handle(new TaskAttemptEvent(grant.attempt, TaskAttemptEventType.TA_TOO_MANY_FETCH_FAILURE));
    grants.acknowledge(grant, revisionInFlight);
    assertEquals(Collections.singletonList(grant), new ArrayList<>(grants.unacknowledged()));
    assertEquals(TaskAttemptEventType.TA_TOO_MANY_FETCH_FAILURE, heard.get(0).getType());
    assertEquals(Collections.singletonList(false), endsSucceeded);
  }
}
