package mronline.hook.yarn;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;

/**
 * Hadoop's asks, and ours in their place. An ask is an absolute count for a place, sent only when it changes. The
 * ResourceManager keeps one size for each priority and request id, so each of our sizes has an id of its own.
 * A round looks only at the places that have changed, as a job's input can lie on thousands of hosts.
 */
public final class AskTable {
  /** Within a priority the lower id is served first, and a retry must not wait behind every fresh task. */
  private static final long FIRST_FRESH_ID = 1L << 30;
  /** Differs from every count, so that the place is said again. */
  private static final int IN_DOUBT = -1;

  /** The asks under one priority and request id. */
  public static final class Group {
    public final int priority;
    public final long id;
    public final Resource size;
    /** The size at which it is withdrawn: one above the maximum is refused even at a count of 0, and the maximum can fall. */
    private final Resource ownSize;

    String nodeLabel;
    private int total;
    /** Containers wanted at each host or rack. Fresh tasks of any size may go wherever Hadoop has input, and share its map. */
    private final Map<String, Integer> wanted;
    /** Null until it has been said. */
    private Integer sentTotal;
    /** What the ResourceManager is believed to hold. It keeps these counts even while the total is 0. */
    private final Map<String, Integer> sent = new HashMap<>();

    private final Set<String> sentRacks = new HashSet<>();
    /** The places at which `wanted` and `sent` may differ. */
    private Set<String> changed;

    private boolean racksInDoubt;
    private int hostsWithInput;

    private Group(int priority, long id, Resource size, Resource ownSize, Map<String, Integer> wanted) {
      this.priority = priority;
      this.id = id;
      this.size = size;
      this.ownSize = ownSize;
      this.wanted = wanted;
      changed = new HashSet<>(wanted.keySet());
    }

    public int total() {
      return total;
    }

    public void wantMore(int count) {
      total += count;
    }

    /** Only for steered containers. */
    public void wantOneMoreAt(String place) {
      wanted.merge(place, 1, Integer::sum);
      changed.add(place);
    }

    /** Only for Hadoop's own asks. */
    public boolean wantsSomeHost() {
      return hostsWithInput > 0;
    }

    public boolean wantsAt(String place) {
      return wanted.getOrDefault(place, 0) > 0;
    }

    private void doubt(String place) {
      if (sent.replace(place, IN_DOUBT) != null) {
        changed.add(place);
      }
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
    for (Group group : ours.values()) {
      group.total = 0;
      if (group.id < FIRST_FRESH_ID) {
        group.changed.addAll(group.wanted.keySet());
        group.wanted.clear();
      }
    }
    List<ResourceRequest> others = new ArrayList<>();
    for (ResourceRequest ask : asks) {
      int priority = ask.getPriority().getPriority();
      if (!priorities.contains(priority)) {
        others.add(ask);
        continue;
      }
      Group group =
          stock.computeIfAbsent(priority, key -> new Group(key, 0, Resource.newInstance(ask.getCapability()), ask.getCapability(), new HashMap<>()));
      if (ResourceRequest.isAnyLocation(ask.getResourceName())) {
        group.total = ask.getNumContainers();
        group.nodeLabel = ask.getNodeLabelExpression() == null ? group.nodeLabel : ask.getNodeLabelExpression();
      } else {
        absorbPlace(group, ask.getResourceName(), ask.getNumContainers());
      }
    }
    return others;
  }

  private void absorbPlace(Group hadoops, String place, int count) {
    Integer before = hadoops.wanted.put(place, count);
    if (!isRack(place)) {
      hadoops.hostsWithInput += Integer.signum(count) - (before == null ? 0 : Integer.signum(before));
    }
    hadoops.changed.add(place);
    for (Group group : ours.values()) {
      if (group.wanted == hadoops.wanted) {
        group.changed.add(place);
      }
    }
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
    Map<String, Integer> wanted = steered ? new HashMap<>() : like.wanted;
    Group group = ours.computeIfAbsent(key, unused -> new Group(priority, (steered ? 0 : FIRST_FRESH_ID) + ++lastId, size, like.size, wanted));
    group.nodeLabel = like.nodeLabel;
    return group;
  }

  /** The asks that bring the ResourceManager to what is wanted. Hadoop's own stand only at priorities left to it. */
  List<ResourceRequest> changes(List<Integer> prioritiesTakenOver) {
    boolean resend = resendsOwed > 0;
    resendsOwed = Math.max(0, resendsOwed - 1);
    List<ResourceRequest> asks = new ArrayList<>();
    for (Group group : stock.values()) {
      addChanges(group, prioritiesTakenOver.contains(group.priority) ? 0 : group.total, resend, asks);
    }
    ours.values().forEach(group -> addChanges(group, group.total, resend, asks));
    return asks;
  }

  /** The ResourceManager counts an ask down by itself with each grant: in all, and perhaps at its host and its rack. */
  void granted(Container container) {
    List<Group> groups = new ArrayList<>(ours.values());
    groups.addAll(stock.values());
    for (Group group : groups) {
      if (group.priority == container.getPriority().getPriority() && group.id == Math.max(0, container.getAllocationRequestId())) {
        if (group.sentTotal != null) {
          group.sentTotal = Math.max(0, group.sentTotal - 1);
        }
        group.doubt(container.getNodeId().getHost());
        group.racksInDoubt = true;
      }
    }
  }

  /** Twice, because a ResourceManager that did get the failed call answers its repeat without reading it. */
  void resendEverything() {
    resendsOwed = 2;
  }

  private static void addChanges(Group group, int total, boolean resend, List<ResourceRequest> asks) {
    if (resend) {
      group.sent.keySet().forEach(group::doubt);
    }
    if (total > 0) {
      if (group.racksInDoubt) {
        group.sentRacks.forEach(group::doubt);
        group.racksInDoubt = false;
      }
      group.changed.forEach(place -> addChange(group, place, asks));
      // A cleared set would keep its largest table, and each round would walk all of it.
      group.changed = new HashSet<>();
    }
    if (group.sentTotal == null ? total > 0 : resend || total != group.sentTotal) {
      group.sentTotal = total;
      asks.add(ask(group, ResourceRequest.ANY, total, total == 0));
    }
  }

  private static void addChange(Group group, String place, List<ResourceRequest> asks) {
    int count = group.wanted.getOrDefault(place, 0);
    if (count == group.sent.getOrDefault(place, 0)) {
      return;
    }
    group.sent.put(place, count);
    if (isRack(place)) {
      group.sentRacks.add(place);
    }
    asks.add(ask(group, place, count, false));
  }

  private static boolean isRack(String place) {
    return place.startsWith("/");
  }

  private static ResourceRequest ask(Group group, String place, int count, boolean withdrawn) {
    String label = ResourceRequest.isAnyLocation(place) ? group.nodeLabel : null;
    Resource size = withdrawn ? group.ownSize : group.size;
    ResourceRequest ask = ResourceRequest.newInstance(Priority.newInstance(group.priority), place, size, count, true, label);
    ask.setAllocationRequestId(group.id);
    return ask;
  }
}
