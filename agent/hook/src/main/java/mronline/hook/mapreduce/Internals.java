package mronline.hook.mapreduce;

import static mronline.hook.Reflection.field;
import static mronline.hook.Reflection.value;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import mronline.hook.Reflection;
import org.apache.hadoop.mapreduce.JobCounter;
import org.apache.hadoop.mapreduce.TaskID;
import org.apache.hadoop.mapreduce.TypeConverter;
import org.apache.hadoop.mapreduce.split.JobSplit.TaskSplitMetaInfo;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptState;
import org.apache.hadoop.mapreduce.v2.api.records.TaskId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.AppContext;
import org.apache.hadoop.mapreduce.v2.app.MRAppMaster;
import org.apache.hadoop.mapreduce.v2.app.job.Task;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttemptStateInternal;
import org.apache.hadoop.mapreduce.v2.app.job.event.JobCounterUpdateEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEventType;
import org.apache.hadoop.mapreduce.v2.app.job.impl.MapTaskImpl;
import org.apache.hadoop.mapreduce.v2.app.job.impl.TaskAttemptImpl;
import org.apache.hadoop.mapreduce.v2.app.rm.RMContainerAllocator;
import org.apache.hadoop.mapreduce.v2.util.MRBuilderUtils;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.util.RackResolver;

/**
 * Every private name that we use in the ApplicationMaster. All are looked up before anything is changed, so a Hadoop
 * that lacks one is left alone.
 */
final class Internals implements Queues {
  final AppContext context;
  final MRAppMaster applicationMaster;
  final Map<Class<?>, EventHandler<?>> eventHandlers;
  /** Its monitor guards the queues. */
  final Object allocator;

  private final Field heartbeatMs;
  private final int ownHeartbeatMs;
  private final Map<TaskAttemptId, Object> maps;
  private final Map<TaskAttemptId, Object> reduces;
  private final LinkedList<TaskAttemptId> firstMaps;
  private final Map<String, LinkedList<TaskAttemptId>> mapsByHost;
  private final Map<String, LinkedList<TaskAttemptId>> mapsByRack;
  private final List<TaskAttemptId> putFirstByUs = new ArrayList<>();
  private final Set<TaskAttemptId> unlisted = new HashSet<>();
  /** Later attempts that have been scheduled and may still wait, oldest first. */
  private final Queue<TaskAttemptId> retries = new ConcurrentLinkedQueue<>();

  private final Field hosts;
  private final Field racks;
  private final Field split = field(MapTaskImpl.class, "taskSplitMetaInfo", TaskSplitMetaInfo.class);

  Internals(AppContext context) throws ReflectiveOperationException {
    this.context = context;
    applicationMaster = read(context, "this$0");
    eventHandlers = read(applicationMaster.getDispatcher(), "eventDispatchers");
    allocator = read(applicationMaster.getContainerAllocator(), "containerAllocator");
    heartbeatMs = field(allocator.getClass(), "rmPollInterval", int.class);
    ownHeartbeatMs = heartbeatMs.getInt(allocator);
    Object scheduled = read(allocator, "scheduledRequests");
    maps = read(scheduled, "maps");
    reduces = read(scheduled, "reduces");
    firstMaps = read(scheduled, "earlierFailedMaps");
    mapsByHost = read(scheduled, "mapsHostMapping");
    mapsByRack = read(scheduled, "mapsRackMapping");
    Class<?> request = Class.forName(RMContainerAllocator.class.getSuperclass().getName() + "$ContainerRequest");
    hosts = field(request, "hosts", String[].class);
    racks = field(request, "racks", String[].class);
  }

  @Override
  public Collection<TaskAttemptId> waiting(TaskType type) {
    return (type == TaskType.MAP ? maps : reduces).keySet();
  }

  void noteRetry(TaskAttemptId attempt) {
    retries.add(attempt);
  }

  @Override
  public List<TaskAttemptId> waitingRetries(TaskType type) {
    List<TaskAttemptId> found = new ArrayList<>();
    for (Iterator<TaskAttemptId> known = retries.iterator(); known.hasNext(); ) {
      TaskAttemptId attempt = known.next();
      if (attempt.getTaskId().getTaskType() != type) {
        continue;
      }
      if (waiting(type).contains(attempt)) {
        found.add(attempt);
      } else if (stateOf(attempt) != TaskAttemptStateInternal.UNASSIGNED && stateOf(attempt) != TaskAttemptStateInternal.NEW) {
        known.remove();
      }
    }
    return found;
  }

  @Override
  public TaskAttemptId waitingFirstAttempt(String taskId) {
    TaskId task = TypeConverter.toYarn(TaskID.forName(taskId));
    TaskAttemptId attempt = MRBuilderUtils.newTaskAttemptId(task, Ids.firstNumber(context.getApplicationAttemptId()));
    return waiting(task.getTaskType()).contains(attempt) ? attempt : null;
  }

  @Override
  public List<String> hostsOf(TaskAttemptId waitingMap) {
    return Arrays.asList(Reflection.<String[]>value(hosts, maps.get(waitingMap)));
  }

  @Override
  public List<String> racksOf(TaskAttemptId waitingMap) {
    return Arrays.asList(Reflection.<String[]>value(racks, maps.get(waitingMap)));
  }

  @Override
  public boolean isSpeculative(TaskAttemptId waiting) {
    return taskHas(waiting, TaskAttemptState.RUNNING);
  }

  boolean followsFailure(TaskAttemptId attempt) {
    return taskHas(attempt, TaskAttemptState.FAILED);
  }

  private boolean taskHas(TaskAttemptId one, TaskAttemptState state) {
    return taskOf(one).getAttempts().values().stream().anyMatch(attempt -> attempt.getState() == state);
  }

  TaskAttemptState shownStateOf(TaskAttemptId attempt) {
    return taskOf(attempt).getAttempt(attempt).getState();
  }

  private Task taskOf(TaskAttemptId attempt) {
    return context.getJob(attempt.getTaskId().getJobId()).getTask(attempt.getTaskId());
  }

  @Override
  public void putMapLast(TaskAttemptId waitingMap) {
    // These lists can hold every map of the job, so each attempt is looked for once.
    if (unlisted.add(waitingMap)) {
      hostsOf(waitingMap).forEach(host -> mapsByHost.getOrDefault(host, new LinkedList<>()).removeLastOccurrence(waitingMap));
      racksOf(waitingMap).forEach(rack -> mapsByRack.getOrDefault(rack, new LinkedList<>()).removeLastOccurrence(waitingMap));
    }
    maps.put(waitingMap, maps.remove(waitingMap));
  }

  @Override
  public void putMapsFirst(List<TaskAttemptId> attempts) {
    attempts.stream().filter(attempt -> !firstMaps.contains(attempt)).forEach(putFirstByUs::add);
    firstMaps.removeAll(attempts);
    firstMaps.addAll(0, attempts);
  }

  @Override
  public void forgetMapsPutFirst() {
    firstMaps.removeAll(putFirstByUs);
    putFirstByUs.clear();
    // A recovered map whose output is lost is listed here, but passes for a first attempt and takes an ordinary container.
    firstMaps.removeIf(attempt -> !maps.containsKey(attempt));
  }

  @Override
  public void putReducersFirst(List<TaskAttemptId> attempts) {
    Map<TaskAttemptId, Object> reordered = new LinkedHashMap<>();
    attempts.forEach(attempt -> reordered.put(attempt, reduces.get(attempt)));
    reordered.putAll(reduces);
    reduces.clear();
    reduces.putAll(reordered);
  }

  @Override
  public void correctLocalityCounter(TaskAttemptId map, String host) {
    boolean onHost = hostsOf(map).contains(host);
    if (onHost || racksOf(map).contains(RackResolver.resolve(host).getNetworkLocation())) {
      JobCounterUpdateEvent correction = new JobCounterUpdateEvent(map.getTaskId().getJobId());
      correction.addCounterUpdate(JobCounter.OTHER_LOCAL_MAPS, -1);
      correction.addCounterUpdate(onHost ? JobCounter.DATA_LOCAL_MAPS : JobCounter.RACK_LOCAL_MAPS, 1);
      context.getEventHandler().handle(correction);
    }
  }

  @SuppressWarnings("unchecked")
  EventHandler<TaskAttemptEvent> attemptHandler() {
    return (EventHandler<TaskAttemptEvent>) eventHandlers.get(TaskAttemptEventType.class);
  }

  TaskAttemptStateInternal stateOf(TaskAttemptId attempt) {
    return ((TaskAttemptImpl) taskOf(attempt).getAttempt(attempt)).getInternalState();
  }

  long splitBytes(Task task) {
    return task instanceof MapTaskImpl ? Math.max(0, Reflection.<TaskSplitMetaInfo>value(split, task).getInputDataLength()) : 0;
  }

  /** Never slower than the job's own, to which 0 returns. */
  void setHeartbeatMs(int wantedMs) {
    Reflection.set(heartbeatMs, allocator, wantedMs > 0 ? Math.min(wantedMs, ownHeartbeatMs) : ownHeartbeatMs);
  }

  private static <T> T read(Object owner, String name) throws NoSuchFieldException {
    return value(field(owner.getClass(), name, Object.class), owner);
  }
}
