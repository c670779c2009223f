package mronline.hook.yarn;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;

/**
 * Hadoop's asks, and ours in their place. An ask is an absolute count for a place, sent only when it changes. The
 * ResourceManager keeps one size for each priority and request id, so each of our sizes has an id of its own.
 */
public final class AskTable {
  /** Within a priority the lower id is served first, and a retry must not wait behind every fresh task. */
  private static final long FIRST_FRESH_ID = 1L << 30;

  /** The asks under one priority and request id. */
  public static final class Group {
    public final int priority;
    public final long id;
    public final Resource size;
    /** The size at which it is withdrawn: one above the maximum is refused even at a count of 0, and the maximum can fall. */
    private final Resource ownSize;

    String nodeLabel;
    /** Containers wanted at each host or rack, and in all under ANY. */
    public final Map<String, Integer> wanted = new HashMap<>();
    /** What the ResourceManager is believed to hold. */
    private final Map<String, Integer> sent = new HashMap<>();

    private Group(int priority, long id, Resource size, Resource ownSize) {
      this.priority = priority;
      this.id = id;
      this.size = size;
      this.ownSize = ownSize;
    }

    public int total() {
      return wanted.getOrDefault(ResourceRequest.ANY, 0);
    }

    public void wantOneMore(String place) {
      wanted.merge(place, 1, Integer::sum);
    }
  }

  private final List<Integer> priorities;
  private final Map<Integer, Group> stock = new HashMap<>();
  private final Map<List<Long>, Group> ours = new HashMap<>();
  private long lastId;
  private int resendsOwed;

  /** Asks at other priorities than these are never touched. */
  public AskTable(List<Integer> priorities) {
    this.priorities = priorities;
  }

  /** Takes in Hadoop's asks, and starts a new round of ours. Returns those at priorities that we never touch. */
  List<ResourceRequest> absorb(List<ResourceRequest> asks) {
    ours.values().forEach(group -> group.wanted.clear());
    List<ResourceRequest> others = new ArrayList<>();
    for (ResourceRequest ask : asks) {
      int priority = ask.getPriority().getPriority();
      if (!priorities.contains(priority)) {
        others.add(ask);
        continue;
      }
      Group group = stock.computeIfAbsent(priority, key -> new Group(key, 0, Resource.newInstance(ask.getCapability()), ask.getCapability()));
      group.wanted.put(ask.getResourceName(), ask.getNumContainers());
      if (ResourceRequest.isAnyLocation(ask.getResourceName()) && ask.getNodeLabelExpression() != null) {
        group.nodeLabel = ask.getNodeLabelExpression();
      }
    }
    return others;
  }

  /** Null until Hadoop has asked at this priority. */
  public Group stock(int priority) {
    return stock.get(priority);
  }

  /** A null configuration means the job's own size. Steered containers are kept apart from the rest. */
  public Group ours(Group like, int priority, boolean steered, TaskConfiguration configuration) {
    Resource size = Resource.newInstance(like.size);
    if (configuration != null) {
      size.setMemorySize(configuration.containerMb);
      size.setVirtualCores(configuration.vcores);
    }
    List<Long> key = Arrays.asList((long) priority, steered ? 1L : 0L, size.getMemorySize(), (long) size.getVirtualCores());
    Group group = ours.computeIfAbsent(key, unused -> new Group(priority, (steered ? 0 : FIRST_FRESH_ID) + ++lastId, size, like.size));
    group.nodeLabel = like.nodeLabel;
    return group;
  }

  /** The asks that bring the ResourceManager to what is wanted. Hadoop's own stand only at priorities left to it. */
  List<ResourceRequest> changes(List<Integer> prioritiesTakenOver) {
    boolean resend = resendsOwed > 0;
    resendsOwed = Math.max(0, resendsOwed - 1);
    List<ResourceRequest> asks = new ArrayList<>();
    for (Group group : stock.values()) {
      addChanges(group, prioritiesTakenOver.contains(group.priority) ? Collections.emptyMap() : group.wanted, resend, asks);
    }
    ours.values().forEach(group -> addChanges(group, group.wanted, resend, asks));
    return asks;
  }

  /** The ResourceManager counts an ask down by itself with each grant. */
  void granted(Container container) {
    List<Group> groups = new ArrayList<>(ours.values());
    groups.addAll(stock.values());
    for (Group group : groups) {
      if (group.priority == container.getPriority().getPriority() && group.id == Math.max(0, container.getAllocationRequestId())) {
        group.sent.computeIfPresent(ResourceRequest.ANY, (place, count) -> Math.max(0, count - 1));
      }
    }
  }

  /** Twice, because a ResourceManager that did get the failed call answers its repeat without reading it. */
  void resendEverything() {
    resendsOwed = 2;
  }

  private static void addChanges(Group group, Map<String, Integer> wanted, boolean resend, List<ResourceRequest> asks) {
    int total = wanted.getOrDefault(ResourceRequest.ANY, 0);
    int sentTotal = group.sent.getOrDefault(ResourceRequest.ANY, 0);
    if (total > 0) {
      // Grants have used up hosts' counts in ways that we do not see, so a group that starts again says them all.
      boolean all = resend || sentTotal == 0;
      Map<String, Integer> places = new HashMap<>(wanted);
      group.sent.keySet().forEach(place -> places.putIfAbsent(place, 0));
      places.remove(ResourceRequest.ANY);
      places.forEach(
          (place, count) -> {
            if ((all && count > 0) || !count.equals(group.sent.getOrDefault(place, 0))) {
              asks.add(send(group, place, count, false));
            }
          });
    }
    if (total != sentTotal || (resend && !group.sent.isEmpty())) {
      asks.add(send(group, ResourceRequest.ANY, total, total == 0));
    }
  }

  private static ResourceRequest send(Group group, String place, int count, boolean withdrawn) {
    group.sent.put(place, count);
    String label = ResourceRequest.isAnyLocation(place) ? group.nodeLabel : null;
    Resource size = withdrawn ? group.ownSize : group.size;
    ResourceRequest ask = ResourceRequest.newInstance(Priority.newInstance(group.priority), place, size, count, true, label);
    ask.setAllocationRequestId(group.id);
    return ask;
  }
}
