package mronline.hook.mapreduce;

import static mronline.hook.mapreduce.Fixtures.OWN_MB;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import mronline.hook.yarn.Allocation;
import mronline.hook.yarn.AskTable;
import mronline.hook.yarn.Grant;
import mronline.hook.yarn.Grants;
import mronline.hook.yarn.IdleTime;
import mronline.hook.yarn.MemoryWatch;
import mronline.hook.yarn.NodeManagers;
import mronline.hook.yarn.OwnContainer;
import mronline.hook.yarn.Policy;
import mronline.hook.yarn.Resizer;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceBlacklistRequest;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Asks and assigns as MapReduce's allocator does, through the hook. Every map's input is on the one node. */
final class ModelAllocator implements Queues {
  final ModelScheduler scheduler = new ModelScheduler();
  final Grants<TaskAttemptId> grants = new Grants<>();
  final Map<TaskAttemptId, Grant<TaskAttemptId>> assigned = new LinkedHashMap<>();
  final Allocation<TaskAttemptId> allocation;
  /** What the NodeManager answers when it is shown a grown container. */
  NodeManagers nodes = grown -> grown.getResource().getMemorySize();
  final ModelJvm jvm = new ModelJvm();
  final MemoryWatch watch = new MemoryWatch(jvm);
  long nowMs;
  /** Stands for a Hadoop whose allocator is not as the hook expects. */
  boolean queuesBreak;

  private final Map<TaskType, LinkedList<TaskAttemptId>> waiting = new EnumMap<>(TaskType.class);
  private final LinkedList<TaskAttemptId> localMaps = new LinkedList<>();
  private final LinkedList<TaskAttemptId> firstMaps = new LinkedList<>();
  private final List<ContainerId> released = new ArrayList<>();

  ModelAllocator() {
    waiting.put(TaskType.MAP, new LinkedList<>());
    waiting.put(TaskType.REDUCE, new LinkedList<>());
    Container own = Fixtures.container(1, 6144, 0);
    scheduler.running.put(own.getId(), own);
    OwnContainer ownContainer = new OwnContainer(own.getId(), 1, watch, look -> {});
    Resizer resizer = new Resizer(grants, ownContainer, grown -> nodes.update(grown), Runnable::run, () -> nowMs);
    allocation = new Allocation<>(new AskTable(Placements.PRIORITIES), new Placements(this, grants, () -> nowMs), grants, resizer, new IdleTime<>(() -> nowMs));
  }

  TaskAttemptId add(TaskType type, int task, int number) {
    TaskAttemptId attempt = Fixtures.attempt(type, task, number);
    waiting.get(type).add(attempt);
    if (type == TaskType.MAP) {
      localMaps.add(attempt);
    }
    return attempt;
  }

  void heartbeats(int count, Policy policy) throws IOException, YarnException {
    for (int beat = 0; beat < count; beat++) {
      nowMs += 1000;
      List<ResourceRequest> asks = Arrays.asList(ask(TaskType.MAP, Placement.MAP), ask(TaskType.REDUCE, Placement.REDUCE));
      AllocateRequest request = AllocateRequest.newInstance(0, 0, asks, released, ResourceBlacklistRequest.newInstance(null, null));
      List<Container> granted = new ArrayList<>(allocation.call(scheduler, request, policy).getAllocatedContainers());
      released.clear();
      granted.sort(Comparator.comparing(container -> container.getPriority().getPriority() == Placement.MAP));
      granted.forEach(this::assign);
    }
  }

  void endAll() {
    assigned.values().forEach(grant -> grant.ended = true);
  }

  /** The true size of each assigned attempt's container, by the end of its id. */
  Map<String, Long> sizesMb() {
    Map<String, Long> sizes = new TreeMap<>();
    assigned.forEach((attempt, grant) -> sizes.put(attempt.toString().replaceAll(".*_([mr])_0*(\\d+)_", "$1$2_"), grant.size.getMemorySize()));
    return sizes;
  }

  private ResourceRequest ask(TaskType type, int priority) {
    return ResourceRequest.newInstance(Priority.newInstance(priority), ResourceRequest.ANY, Resource.newInstance(OWN_MB, 1), waiting.get(type).size());
  }

  private void assign(Container container) {
    int priority = container.getPriority().getPriority();
    LinkedList<TaskAttemptId> queue = waiting.get(priority == Placement.REDUCE ? TaskType.REDUCE : TaskType.MAP);
    Stream<TaskAttemptId> inOrder = priority == Placement.RETRIED_MAP ? firstMaps.stream() : Stream.concat(localMaps.stream(), queue.stream());
    TaskAttemptId attempt = inOrder.filter(queue::contains).findFirst().orElse(null);
    if (attempt == null || container.getResource().getMemorySize() < OWN_MB) {
      released.add(container.getId());
      return;
    }
    queue.remove(attempt);
    Grant<TaskAttemptId> grant = grants.of(container.getId());
    assigned.put(attempt, grant == null ? new Grant<>(container, Ids.stageOf(attempt.getTaskId().getTaskType()), OWN_MB, null, null) : grant);
    grants.launch(assigned.get(attempt), attempt);
  }

  @Override
  public Collection<TaskAttemptId> waiting(TaskType type) {
    return waiting.get(type);
  }

  @Override
  public List<TaskAttemptId> waitingRetries(TaskType type) {
    return waiting.get(type).stream().filter(Ids::isRetry).collect(Collectors.toList());
  }

  @Override
  public TaskAttemptId waitingFirstAttempt(String taskId) {
    Stream<TaskAttemptId> all = waiting.values().stream().flatMap(List::stream);
    return all.filter(attempt -> !Ids.isRetry(attempt) && attempt.getTaskId().toString().equals(taskId)).findFirst().orElse(null);
  }

  @Override
  public List<String> hostsOf(TaskAttemptId waitingMap) {
    return Collections.singletonList("node-1");
  }

  @Override
  public List<String> racksOf(TaskAttemptId waitingMap) {
    return Collections.singletonList("/rack");
  }

  @Override
  public boolean isSpeculative(TaskAttemptId attempt) {
    return assigned.keySet().stream().anyMatch(other -> other.getTaskId().equals(attempt.getTaskId()));
  }

  @Override
  public void putMapLast(TaskAttemptId waitingMap) {
    localMaps.remove(waitingMap);
    waiting.get(TaskType.MAP).remove(waitingMap);
    waiting.get(TaskType.MAP).add(waitingMap);
  }

  @Override
  public void putMapsFirst(List<TaskAttemptId> attempts) {
    if (queuesBreak) {
      throw new IllegalStateException("no such queue");
    }
    firstMaps.addAll(0, attempts);
  }

  @Override
  public void forgetMapsPutFirst() {
    firstMaps.clear();
  }

  @Override
  public void putReducersFirst(List<TaskAttemptId> attempts) {
    waiting.get(TaskType.REDUCE).removeAll(attempts);
    waiting.get(TaskType.REDUCE).addAll(0, attempts);
  }

  @Override
  public void correctLocalityCounter(TaskAttemptId map, String host) {}
}
