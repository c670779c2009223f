package mronline.hook.mapreduce;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import mronline.hook.yarn.AskTable;
import mronline.hook.yarn.AskTable.Group;
import mronline.hook.yarn.Grant;
import mronline.hook.yarn.Patience;
import mronline.hook.yarn.Plan;
import mronline.hook.yarn.Plan.Slot;
import mronline.hook.yarn.TaskConfiguration;
import org.apache.hadoop.mapreduce.TaskID;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;

/**
 * One heartbeat's asks for one task type, and the matching of what is granted. Hadoop picks the task after the grant,
 * so tasks that need a particular size are steered to it, and kept from the containers of the others.
 */
final class Placement {
  /** The priorities at which Hadoop asks. */
  static final int RETRIED_MAP = 5;
  static final int REDUCE = 10;
  static final int MAP = 20;

  private final TaskType type;
  private final String stageId;
  private final Plan plan;
  private final AskTable asks;
  private final Queues queues;
  private final Patience patience;
  private final boolean withheld;
  private final Group stock;
  private final Map<TaskAttemptId, Group> steered = new LinkedHashMap<>();
  private final Map<Slot, Group> fresh = new LinkedHashMap<>();
  /** The attempts that may take a container of a fresh slot, in Hadoop's order. */
  private final Deque<TaskAttemptId> freshWaiting = new ArrayDeque<>();
  /** The attempts that are to take the containers of this heartbeat, in the order of those. */
  private final List<TaskAttemptId> matched = new ArrayList<>();

  private int freshAllowed;

  Placement(TaskType type, Plan plan, AskTable asks, Queues queues, Patience patience, boolean withheld) {
    this.type = type;
    this.stageId = Ids.stageOf(type);
    this.withheld = withheld;
    this.patience = patience;
    this.plan = plan;
    this.asks = asks;
    this.queues = queues;
    stock = asks.stock(type == TaskType.MAP ? MAP : REDUCE);
    if (takesOver() && !withheld) {
      ask();
    }
  }

  /** The priorities at which our asks replace Hadoop's. */
  List<Integer> prioritiesTakenOver() {
    return takesOver() ? priorities() : Collections.emptyList();
  }

  private List<Integer> priorities() {
    return type == TaskType.MAP ? Arrays.asList(RETRIED_MAP, MAP) : Collections.singletonList(REDUCE);
  }

  private boolean takesOver() {
    return stock != null && (withheld || plan.slots.containsKey(stageId));
  }

  private void ask() {
    // Hadoop's own counts carry the job's limit on running tasks.
    int allowed = priorities().stream().map(asks::stock).mapToInt(group -> group == null ? 0 : group.total()).sum();
    // Spelling out each waiting task's id at every heartbeat would be slow.
    BitSet namedIndexes = new BitSet();
    plan.byTaskId.keySet().forEach(taskId -> namedIndexes.set(TaskID.forName(taskId).getId()));
    List<TaskAttemptId> named = new ArrayList<>();
    for (TaskAttemptId attempt : queues.waiting(type)) {
      boolean isNamed = namedIndexes.get(attempt.getTaskId().getId()) && plan.byTaskId.containsKey(attempt.getTaskId().toString());
      (Ids.isRetry(attempt) || isNamed ? named : freshWaiting).add(attempt);
    }
    for (TaskAttemptId attempt : named) {
      // As without us, a speculative attempt waits behind the tasks that have not run at all.
      boolean waits = (!freshWaiting.isEmpty() || plan.holdsSpeculation) && queues.isSpeculative(attempt);
      if (!waits && steered.size() < allowed) {
        askFor(attempt);
      }
      if (type == TaskType.MAP) {
        queues.putMapLast(attempt);
      }
    }
    allowed = Math.min(allowed - steered.size(), freshWaiting.size());
    freshAllowed = allowed;
    for (Slot slot : plan.slots.get(stageId)) {
      int count = Math.min(slot.remaining, allowed);
      if (count > 0) {
        allowed -= count;
        Group group = asks.ours(stock, stock.priority, false, slot.configuration);
        int total = group.total() + count;
        // Each size may go wherever Hadoop has input; only the total is divided between them.
        group.wanted.putAll(stock.wanted);
        group.wanted.put(ResourceRequest.ANY, total);
        fresh.put(slot, group);
      }
    }
  }

  private void askFor(TaskAttemptId attempt) {
    int priority = type == TaskType.MAP ? RETRIED_MAP : REDUCE;
    Group group = asks.ours(stock, priority, true, configurationOf(attempt));
    group.wantOneMore(ResourceRequest.ANY);
    if (type == TaskType.MAP) {
      queues.hostsOf(attempt).forEach(group::wantOneMore);
      queues.racksOf(attempt).forEach(group::wantOneMore);
    }
    steered.put(attempt, group);
  }

  private TaskConfiguration configurationOf(TaskAttemptId attempt) {
    TaskConfiguration named = plan.byTaskId.get(attempt.getTaskId().toString());
    boolean larger = named != null && named.containerMb > stock.size.getMemorySize();
    return larger && !patience.stillWaitsForLarger(attempt) ? null : named;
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

  /** The slot that asked for it, or else one whose size it covers: the plan may have moved on since the ask. */
  private Grant<TaskAttemptId> matchFresh(Container container) {
    Slot slot =
        fresh.keySet().stream()
            .filter(candidate -> candidate.remaining > 0 && covers(container, fresh.get(candidate)))
            .min(Comparator.comparing(candidate -> fresh.get(candidate).id != container.getAllocationRequestId()))
            .orElse(null);
    if (slot == null || freshAllowed == 0 || (pacedWithInput() && patience.declines(holdsInput(container)))) {
      return null;
    }
    slot.remaining--;
    freshAllowed--;
    if (type == TaskType.REDUCE) {
      matched.add(freshWaiting.remove());
    }
    return new Grant<>(container, stageId, stock.size.getMemorySize(), slot.configuration, null);
  }

  /** Whether fewer are asked for than Hadoop wants, and some host has their input. */
  private boolean pacedWithInput() {
    int asked = fresh.values().stream().distinct().mapToInt(Group::total).sum();
    // Racks are paths, and ANY is a star.
    return asked < stock.total()
        && stock.wanted.entrySet().stream().anyMatch(ask -> ask.getValue() > 0 && !ask.getKey().matches("[/*].*"));
  }

  private boolean holdsInput(Container container) {
    return stock.wanted.getOrDefault(container.getNodeId().getHost(), 0) > 0;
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
    return new Grant<>(container, stageId, stock.size.getMemorySize(), configurationOf(attempt), attempt);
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
