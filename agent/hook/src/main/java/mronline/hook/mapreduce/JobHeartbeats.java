package mronline.hook.mapreduce;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import mronline.hook.yarn.Grant;
import mronline.hook.yarn.Grants;
import mronline.hook.yarn.Heartbeats;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptState;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.job.Job;
import org.apache.hadoop.mapreduce.v2.app.job.Task;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttempt;

/** A MapReduce job's part of each heartbeat. */
final class JobHeartbeats extends Heartbeats {
  private static final int LONGEST_DIAGNOSTICS = 8000;
  private static final int MOST_SUCCESSES = 1000;

  private final Job job;
  private final Internals internals;
  private final Grants<TaskAttemptId> grants;
  private final Description description;
  /** Each with its revision. */
  private final Map<Grant<TaskAttemptId>, Integer> reportedEnded = new HashMap<>();

  private final Map<Grant<TaskAttemptId>, Long> reportedRunningMb = new HashMap<>();

  JobHeartbeats(Job job, Internals internals, Grants<TaskAttemptId> grants, Description description) {
    this.job = job;
    this.internals = internals;
    this.grants = grants;
    this.description = description;
  }

  @Override
  protected void writeJob(ObjectNode json, boolean running, JsonNode wanted) {
    json.put("jobId", job.getID().toString()).put("engine", "mapreduce");
    if (wanted != null) {
      description.write(json.putObject("description"), wanted);
      grants.forgetAcknowledgements();
    }
    List<Grant<TaskAttemptId>> launched;
    synchronized (grants) {
      ArrayNode demands = json.putArray("demands");
      writeDemand(demands.addObject(), TaskType.MAP, running);
      writeDemand(demands.addObject(), TaskType.REDUCE, running);
      launched = new ArrayList<>(grants.unacknowledged());
    }
    // After the demand, so that a retry is never reported ahead of the end that caused it.
    reportedEnded.clear();
    reportedRunningMb.clear();
    ArrayNode attempts = json.putArray("attempts");
    // The last heartbeat has no next one to take what is left over.
    (running ? nextPiece(launched) : launched).forEach(grant -> writeAttempt(attempts, grant));
  }

  /** Older successes wait for later heartbeats: a restarted master could not take a large job's all at once. */
  private List<Grant<TaskAttemptId>> nextPiece(List<Grant<TaskAttemptId>> unacknowledged) {
    if (unacknowledged.size() <= MOST_SUCCESSES) {
      return unacknowledged;
    }
    List<Grant<TaskAttemptId>> successes = new ArrayList<>();
    List<Grant<TaskAttemptId>> piece = new ArrayList<>();
    unacknowledged.forEach(grant -> (attemptOf(grant).getState() == TaskAttemptState.SUCCEEDED ? successes : piece).add(grant));
    successes.sort(Comparator.comparingLong(grant -> grant.grantedMs));
    piece.addAll(0, successes.subList(Math.max(0, successes.size() - MOST_SUCCESSES), successes.size()));
    return piece;
  }

  private TaskAttempt attemptOf(Grant<TaskAttemptId> grant) {
    return job.getTask(grant.attempt.getTaskId()).getAttempt(grant.attempt);
  }

  @Override
  protected void acknowledge() {
    reportedEnded.forEach(grants::acknowledge);
    reportedRunningMb.forEach((grant, sizeMb) -> grant.toldRunningMb = sizeMb);
  }

  private void writeDemand(ObjectNode json, TaskType type, boolean insideAllocator) {
    json.put("stageId", Ids.stageOf(type));
    json.put("completed", type == TaskType.MAP ? job.getCompletedMaps() : job.getCompletedReduces());
    json.put(
        "unsuccessful",
        type == TaskType.MAP ? job.getFailedMaps() + job.getKilledMaps() : job.getFailedReduces() + job.getKilledReduces());
    if (!insideAllocator) {
      return;
    }
    int waiting = 0;
    ArrayNode retrying = json.putArray("retryingTaskIds");
    for (TaskAttemptId attempt : internals.waiting(type)) {
      if (Ids.isRetry(attempt)) {
        retrying.add(attempt.getTaskId().toString());
      } else {
        waiting++;
      }
    }
    json.put("waiting", waiting);
    ArrayNode starting = json.putArray("startingConfigurationIds");
    grants.starting(Ids.stageOf(type)).forEach(grant -> starting.add(grant.configurationId()));
  }

  private void writeAttempt(ArrayNode attempts, Grant<TaskAttemptId> grant) {
    Task task = job.getTask(grant.attempt.getTaskId());
    TaskAttempt attempt = task.getAttempt(grant.attempt);
    int revision = grant.revision;
    String state = attempt.getState().name();
    boolean ended = state.equals("SUCCEEDED") || state.equals("FAILED") || state.equals("KILLED");
    long sizeMb = grant.usableMb;
    if (!ended && grant.toldRunningMb == sizeMb) {
      return;
    }
    long nowMs = System.currentTimeMillis();
    long startMs = attempt.getLaunchTime();
    ObjectNode json = attempts.addObject();
    json.put("attemptId", grant.attempt.toString())
        .put("containerId", grant.container.getId().toString())
        .put("node", grant.container.getNodeId().toString())
        .put("configurationId", grant.configurationId())
        .put("containerMb", sizeMb)
        .put("meanContainerMb", grant.sizes.meanMb(startMs, attempt.getFinishTime(), nowMs))
        .put("state", ended ? state : "RUNNING")
        .put("startMs", startMs > 0 ? startMs : nowMs)
        .put("splitBytes", internals.splitBytes(task));
    if (!ended) {
      if (startMs > 0) {
        reportedRunningMb.put(grant, sizeMb);
      }
      return;
    }
    reportedEnded.put(grant, revision);
    String diagnostics = state.equals("SUCCEEDED") ? "" : String.join("\n", attempt.getDiagnostics());
    json.put("forgiven", grant.forgiven)
        .put("diedUnderOurSettings", grant.diedUnderOurSettings)
        .put("finishMs", attempt.getFinishTime())
        .put("diagnostics", diagnostics.substring(0, Math.min(diagnostics.length(), LONGEST_DIAGNOSTICS)));
    ObjectNode counters = json.putObject("counters");
    for (Counter counter : attempt.getCounters().getGroup(TaskCounter.class.getName())) {
      counters.put(counter.getName(), Math.max(0, counter.getValue()));
    }
  }
}
