package mronline.hook.mapreduce;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import mronline.hook.yarn.AskTable;
import mronline.hook.yarn.AskTable.Group;
import mronline.hook.yarn.Grant;
import mronline.hook.yarn.Grants;
import mronline.hook.yarn.Patience;
import mronline.hook.yarn.Policy;
import mronline.hook.yarn.StagePolicy;
import mronline.hook.yarn.StagePolicy.Slot;
import mronline.hook.yarn.Tally;
import mronline.hook.yarn.TaskConfiguration;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;

/**
 * One heartbeat's asks for one task type, and the matching of what is granted. Hadoop picks the task after the grant,
 * so tasks that need a particular size are steered to it, and kept from the containers of the others. Its work
 * does not grow with the number of tasks that wait.
 */
final class Placement {
  /** The priorities at which Hadoop asks. */
  static final int RETRIED_MAP = 5;
  static final int REDUCE = 10;
  static final int MAP = 20;

  private final TaskType type;
  private final String stageId;
  private final Policy policy;
  /** Null for a stage that is left to Hadoop. */
  private final StagePolicy stage;

  private final AskTable asks;
  private final Queues queues;
  private final Tally tally;
  private final int active;
  private final Patience patience;
  private final boolean withheld;
  private final Group stock;
  private final Map<TaskAttemptId, Group> steered = new LinkedHashMap<>();
  private final Map<TaskAttemptId, TaskConfiguration> steeredConfigurations = new HashMap<>();
  private final Map<Slot, Group> fresh = new LinkedHashMap<>();
  private final Map<Slot, Integer> freshLeft = new HashMap<>();
  /** The waiting attempts that may not take a container of a fresh slot. */
  private final Set<TaskAttemptId> setApart = new HashSet<>();
  /** The attempts that are to take the containers of this heartbeat, in the order of those. */
  private final List<TaskAttemptId> matched = new ArrayList<>();

  private Iterator<TaskAttemptId> unmatched;
  private int freshAsked;

  Placement(TaskType type, Policy policy, AskTable asks, Queues queues, Grants<TaskAttemptId> grants, Patience patience, boolean withheld) {
    this.type = type;
    this.stageId = Ids.stageOf(type);
    this.withheld = withheld;
    this.patience = patience;
    this.policy = policy;
    this.asks = asks;
    this.queues = queues;
    stage = policy.stages.get(stageId);
    tally = grants.tallyOf(stageId);
    active = grants.active(stageId);
    stock = asks.stock(type == TaskType.MAP ? MAP : REDUCE);
    if (takesOver() && !withheld) {
      ask();
    }
  }

  /** Whether tasks wait on our word. */
  boolean holdsBack() {
    return takesOver() && !queues.waiting(type).isEmpty();
  }

  boolean isUnderWay() {
    return active > 0 || !steered.isEmpty() || !fresh.isEmpty();
  }

  /** The priorities at which our asks replace Hadoop's. */
  List<Integer> prioritiesTakenOver() {
    return takesOver() ? priorities() : Collections.emptyList();
  }

  private List<Integer> priorities() {
    return type == TaskType.MAP ? Arrays.asList(RETRIED_MAP, MAP) : Collections.singletonList(REDUCE);
  }

  private boolean takesOver() {
    return stock != null && (withheld || stage != null);
  }

  private void ask() {
    // Hadoop's own counts carry the job's limit on running tasks.
    int allowed = priorities().stream().map(asks::stock).mapToInt(group -> group == null ? 0 : group.total()).sum();
    List<TaskAttemptId> retries = queues.waitingRetries(type);
    Map<TaskAttemptId, TaskConfiguration> named = new LinkedHashMap<>();
    stage.byTaskId.forEach(
        (taskId, configuration) -> {
          TaskAttemptId attempt = queues.waitingFirstAttempt(taskId);
          if (attempt != null) {
            named.put(attempt, configuration);
          }
        });
    setApart.addAll(retries);
    setApart.addAll(named.keySet());
    int freshWaiting = queues.waiting(type).size() - setApart.size();
    if (type == TaskType.MAP) {
      retries.forEach(queues::putMapLast);
      named.keySet().forEach(queues::putMapLast);
    }

    for (TaskAttemptId attempt : retries) {
      String id = attempt.toString();
      // As without us, a speculative attempt waits behind the tasks that have not run at all.
      boolean waits = (freshWaiting > 0 || policy.holdsSpeculation) && queues.isSpeculative(attempt);
      if (!waits && steered.size() < allowed && (stage.byRetryId.containsKey(id) || !patience.stillWaitsForPolicy(attempt))) {
        askFor(attempt, stage.byRetryId.get(id));
      }
    }
    int room = Math.min(allowed - steered.size(), stage.room(active, tally.total));
    for (TaskAttemptId attempt : named.keySet()) {
      if (room > 0) {
        room--;
        askFor(attempt, named.get(attempt));
      }
    }
    askForFresh(Math.min(room, freshWaiting));
  }

  private void askForFresh(int room) {
    int left = room;
    Map<String, Integer> askedByLabel = new HashMap<>();
    for (Slot slot : stage.slots) {
      int count = Math.min(left, slot.remaining(tally.of(slot.label) + askedByLabel.getOrDefault(slot.label, 0)));
      if (count > 0) {
        left -= count;
        askedByLabel.merge(slot.label, count, Integer::sum);
        Group group = asks.ours(stock, stock.priority, false, slot.configuration);
        group.wantMore(count);
        freshAsked += count;
        fresh.put(slot, group);
        freshLeft.put(slot, count);
      }
    }
  }

  private void askFor(TaskAttemptId attempt, TaskConfiguration named) {
    boolean larger = named != null && named.containerMb > stock.size.getMemorySize();
    TaskConfiguration configuration = larger && !patience.stillWaitsForLarger(attempt) ? null : named;
    int priority = type == TaskType.MAP ? RETRIED_MAP : REDUCE;
    Group group = asks.ours(stock, priority, true, configuration);
    group.wantMore(1);
    if (type == TaskType.MAP) {
      queues.hostsOf(attempt).forEach(group::wantOneMoreAt);
      queues.racksOf(attempt).forEach(group::wantOneMoreAt);
    }
    steered.put(attempt, group);
    steeredConfigurations.put(attempt, configuration);
  }

  /** Null for a container that is no longer wanted. */
  Grant<TaskAttemptId> match(Container container) {
    if (!takesOver()) {
      boolean usable = stock == null || container.getResource().getMemorySize() >= stock.size.getMemorySize();
      return usable ? new Grant<>(container, stageId, container.getResource().getMemorySize(), null, null) : null;
    }
    Grant<TaskAttemptId> forNamed = matchSteered(container);
    Grant<TaskAttemptId> grant = forNamed == null ? matchFresh(container) : forNamed;
    if (grant != null) {
      container.setResource(Resource.newInstance(stock.size));
      container.setPriority(Priority.newInstance(grant.steeredTo != null && type == TaskType.MAP ? RETRIED_MAP : stock.priority));
    }
    return grant;
  }

  /** The slot that asked for it, or else one whose size it covers: the policy may have moved on since the ask. */
  private Grant<TaskAttemptId> matchFresh(Container container) {
    Slot slot =
        fresh.keySet().stream()
            .filter(candidate -> freshLeft.get(candidate) > 0 && covers(container, fresh.get(candidate)))
            .min(Comparator.comparing(candidate -> fresh.get(candidate).id != container.getAllocationRequestId()))
            .orElse(null);
    if (slot == null || (pacedWithInput() && patience.declines(stock.wantsAt(container.getNodeId().getHost())))) {
      return null;
    }
    freshLeft.merge(slot, -1, Integer::sum);
    tally.add(slot.label);
    if (type == TaskType.REDUCE && !setApart.isEmpty()) {
      matched.add(nextFresh());
    }
    return new Grant<>(container, stageId, stock.size.getMemorySize(), slot.configuration, null);
  }

  /** In Hadoop's order. */
  private TaskAttemptId nextFresh() {
    if (unmatched == null) {
      unmatched = queues.waiting(type).iterator();
    }
    TaskAttemptId attempt = unmatched.next();
    while (setApart.contains(attempt)) {
      attempt = unmatched.next();
    }
    return attempt;
  }

  /** Whether fewer are asked for than Hadoop wants, and some host has their input. */
  private boolean pacedWithInput() {
    return freshAsked < stock.total() && stock.wantsSomeHost();
  }

  private static boolean covers(Container container, Group asked) {
    Resource size = container.getResource();
    return asked.id == container.getAllocationRequestId()
        || (size.getMemorySize() >= asked.size.getMemorySize() && size.getVirtualCores() >= asked.size.getVirtualCores());
  }

  private Grant<TaskAttemptId> matchSteered(Container container) {
    String host = container.getNodeId().getHost();
    TaskAttemptId attempt =
        steered.keySet().stream()
            .filter(candidate -> !matched.contains(candidate) && steered.get(candidate).id == container.getAllocationRequestId())
            .min(Comparator.comparing(candidate -> type == TaskType.MAP && !queues.hostsOf(candidate).contains(host)))
            .orElse(null);
    if (attempt == null) {
      return null;
    }
    matched.add(attempt);
    if (type == TaskType.MAP) {
      queues.correctLocalityCounter(attempt, host);
    }
    return new Grant<>(container, stageId, stock.size.getMemorySize(), steeredConfigurations.get(attempt), attempt);
  }

  /** After all grants are matched: puts their tasks where Hadoop will take them, in the grants' order. */
  void steer() {
    if (matched.isEmpty()) {
      return;
    }
    if (type == TaskType.MAP) {
      queues.putMapsFirst(matched);
    } else {
      queues.putReducersFirst(matched);
    }
  }
}
