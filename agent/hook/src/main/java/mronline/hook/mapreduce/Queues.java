package mronline.hook.mapreduce;

import java.util.Collection;
import java.util.List;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;

/** The attempts that wait in Hadoop's allocator. They may be touched only under its lock, which its heartbeat holds. */
interface Queues {
  /** Attempts for which Hadoop is asking, in the order it would assign them. */
  Collection<TaskAttemptId> waiting(TaskType type);

  /** Those of them that are not their task's first, found without a look at the others. */
  List<TaskAttemptId> waitingRetries(TaskType type);

  /** Null unless that task's first attempt waits. */
  TaskAttemptId waitingFirstAttempt(String taskId);

  List<String> hostsOf(TaskAttemptId waitingMap);

  List<String> racksOf(TaskAttemptId waitingMap);

  /** Whether another attempt of its task is running. */
  boolean isSpeculative(TaskAttemptId waiting);

  /** It then comes after every other map, on whichever host a container is granted. */
  void putMapLast(TaskAttemptId waitingMap);

  /** The next containers shown at the priority of retried maps go to these maps, in this order. */
  void putMapsFirst(List<TaskAttemptId> attempts);

  /** Takes back any that Hadoop did not assign after all: it would count them against the job's running limit. */
  void forgetMapsPutFirst();

  /** The next reducers' containers go to these, in this order. */
  void putReducersFirst(List<TaskAttemptId> attempts);

  /** Hadoop counts every map that was put first as running away from its input. */
  void correctLocalityCounter(TaskAttemptId map, String host);
}
