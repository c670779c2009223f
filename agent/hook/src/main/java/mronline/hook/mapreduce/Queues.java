package mronline.hook.mapreduce;

import java.util.List;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;

/** The attempts that wait in Hadoop's allocator. They may be touched only inside its heartbeat, which holds its lock. */
interface Queues {
  /** Attempts for which Hadoop is asking, in the order it would assign them. */
  Iterable<TaskAttemptId> waiting(TaskType type);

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
