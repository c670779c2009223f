package mronline.hook.mapreduce;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import mronline.hook.yarn.Grant;
import mronline.hook.yarn.Grants;
import mronline.hook.yarn.IdleTime;
import mronline.hook.yarn.OwnContainer;
import mronline.hook.yarn.Reports;
import mronline.hook.yarn.Tally;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptState;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.job.Job;
import org.apache.hadoop.mapreduce.v2.app.job.Task;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttempt;

/** A MapReduce job's part of each report. */
final class JobReports extends Reports {
  private static final int LONGEST_DIAGNOSTICS = 8000;
  private static final int MOST_SUCCESSES = 1000;

  private final Job job;
  private final Internals internals;
  private final Grants<TaskAttemptId> grants;
  private final IdleTime<TaskAttemptId> idleTime;
  private final OwnContainer own;
  private final Description description;
  /** Each with its revision. */
  private final Map<Grant<TaskAttemptId>, Integer> reportedEnded = new HashMap<>();

  private final Map<Grant<TaskAttemptId>, Long> reportedRunningMb = new HashMap<>();
  private ArrayNode toldDemands = JsonNodeFactory.instance.arrayNode();
  private boolean leftSome;

  JobReports(Job job, Internals internals, Grants<TaskAttemptId> grants, IdleTime<TaskAttemptId> idleTime, OwnContainer own, Description description) {
    this.job = job;
    this.internals = internals;
    this.grants = grants;
    this.idleTime = idleTime;
    this.own = own;
    this.description = description;
  }

  @Override
  protected void writeJob(ObjectNode json, boolean running, JsonNode wanted) {
    json.put("jobId", job.getID().toString()).put("engine", "mapreduce");
    own.write(json);
    if (wanted != null) {
      description.write(json.putObject("description"), wanted);
      grants.forgetAcknowledgements();
    }
    List<Grant<TaskAttemptId>> launched;
    // An allocator that has stopped may never let go of its lock.
    synchronized (running ? internals.allocator : this) {
      synchronized (grants) {
        toldDemands = demands(running);
        launched = new ArrayList<>(grants.unacknowledged());
      }
    }
    json.set("demands", toldDemands);
    // After the demand, so that a retry is never reported ahead of the end that caused it.
    reportedEnded.clear();
    reportedRunningMb.clear();
    ArrayNode attempts = json.putArray("attempts");
    // The last report has no next one to take what is left over.
    List<Grant<TaskAttemptId>> piece = running ? nextPiece(launched) : launched;
    leftSome = piece.size() < launched.size();
    piece.forEach(grant -> writeAttempt(attempts, grant));
    idleTime.write(json.putObject("idle"), running, grant -> attemptOf(grant).getLaunchTime(), grant -> attemptOf(grant).getFinishTime());
    if (!running) {
      writeKillNotice(json, job.getDiagnostics());
    }
  }

  @Override
  protected boolean jobHasNews(boolean ofAnyKind) {
    if (ofAnyKind && grants.unacknowledged().stream().anyMatch(grant -> grant.ended || grant.toldRunningMb != grant.usableMb)) {
      return true;
    }
    ArrayNode demands;
    synchronized (internals.allocator) {
      demands = demands(true);
    }
    for (int at = 0; at < demands.size(); at++) {
      if (isUrgent(demands.get(at), toldDemands.path(at))) {
        return true;
      }
    }
    return ofAnyKind && !demands.equals(toldDemands);
  }

  /** Tasks that have begun to wait need a policy, and the start of a stage's last task frees the next stage's. */
  private static boolean isUrgent(JsonNode demand, JsonNode told) {
    boolean waitedBefore = told.path("waiting").asInt() > 0;
    if (demand.path("waiting").asInt() > 0 != waitedBefore) {
      return true;
    }
    Set<JsonNode> toldIds = new HashSet<>();
    told.path("retryIds").forEach(toldIds::add);
    for (JsonNode id : demand.path("retryIds")) {
      if (!toldIds.contains(id)) {
        return true;
      }
    }
    return false;
  }

  private ArrayNode demands(boolean running) {
    ArrayNode demands = JsonNodeFactory.instance.arrayNode();
    writeDemand(demands.addObject(), TaskType.MAP, running);
    writeDemand(demands.addObject(), TaskType.REDUCE, running);
    return demands;
  }

  /** Older successes wait for later reports: a restarted master could not take a large job's all at once. */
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
  protected boolean acknowledge() {
    reportedEnded.forEach(grants::acknowledge);
    reportedRunningMb.forEach((grant, sizeMb) -> grant.toldRunningMb = sizeMb);
    return leftSome;
  }

  private void writeDemand(ObjectNode json, TaskType type, boolean running) {
    json.put("stageId", Ids.stageOf(type));
    json.put("completed", type == TaskType.MAP ? job.getCompletedMaps() : job.getCompletedReduces());
    json.put(
        "unsuccessful",
        type == TaskType.MAP ? job.getFailedMaps() + job.getKilledMaps() : job.getFailedReduces() + job.getKilledReduces());
    if (!running) {
      return;
    }
    List<TaskAttemptId> retries = internals.waitingRetries(type);
    ArrayNode retryIds = json.putArray("retryIds");
    retries.forEach(attempt -> retryIds.add(attempt.toString()));
    Tally tally = grants.tallyOf(Ids.stageOf(type));
    json.put("waiting", internals.waiting(type).size() - retries.size()).put("granted", tally.total);
    ObjectNode byLabel = json.putObject("grantedByLabel");
    tally.byLabel.forEach(byLabel::put);
    ArrayNode starting = json.putArray("startingConfigurationIds");
    grants.starting(Ids.stageOf(type)).forEach(grant -> starting.add(grant.configurationId()));
  }

  private void writeAttempt(ArrayNode attempts, Grant<TaskAttemptId> grant) {
    Task task = job.getTask(grant.attempt.getTaskId());
    TaskAttempt attempt = task.getAttempt(grant.attempt);
    int revision = grant.revision;
    TaskAttemptState state = attempt.getState();
    boolean ended = Bookkeeping.isEnd(state);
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
        .put("state", ended ? state.name() : "RUNNING")
        .put("startMs", startMs > 0 ? startMs : nowMs)
        .put("splitBytes", internals.splitBytes(task));
    if (!ended) {
      if (startMs > 0) {
        reportedRunningMb.put(grant, sizeMb);
      }
      return;
    }
    reportedEnded.put(grant, revision);
    String diagnostics = state == TaskAttemptState.SUCCEEDED ? "" : String.join("\n", attempt.getDiagnostics());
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
