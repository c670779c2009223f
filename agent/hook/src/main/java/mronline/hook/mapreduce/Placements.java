package mronline.hook.mapreduce;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongSupplier;
import mronline.hook.yarn.AskTable;
import mronline.hook.yarn.Grant;
import mronline.hook.yarn.Grants;
import mronline.hook.yarn.Patience;
import mronline.hook.yarn.Placer;
import mronline.hook.yarn.Policy;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.yarn.api.records.Container;

/** A new {@link Placement} of the maps and one of the reducers at each heartbeat. */
final class Placements implements Placer<TaskAttemptId> {
  static final List<Integer> PRIORITIES = Arrays.asList(Placement.RETRIED_MAP, Placement.REDUCE, Placement.MAP);

  private final Queues queues;
  private final Grants<TaskAttemptId> grants;
  private final Patience patience;
  private Placement maps;
  private Placement reduces;

  Placements(Queues queues, Grants<TaskAttemptId> grants, LongSupplier clockMs) {
    this.patience = new Patience(clockMs);
    this.queues = queues;
    this.grants = grants;
  }

  /** Whether, at the last call, tasks waited while the policy left the job without a container or an ask. */
  boolean holdsEverythingBack() {
    return reduces != null && (maps.holdsBack() || reduces.holdsBack()) && !maps.isUnderWay() && !reduces.isUnderWay();
  }

  @Override
  public List<Integer> ask(AskTable asks, Policy policy, boolean withheld) {
    queues.forgetMapsPutFirst();
    maps = new Placement(TaskType.MAP, policy, asks, queues, grants, patience, withheld);
    reduces = new Placement(TaskType.REDUCE, policy, asks, queues, grants, patience, withheld);
    List<Integer> takenOver = new ArrayList<>(maps.prioritiesTakenOver());
    takenOver.addAll(reduces.prioritiesTakenOver());
    return takenOver;
  }

  @Override
  public Grant<TaskAttemptId> match(Container container) {
    return (container.getPriority().getPriority() == Placement.REDUCE ? reduces : maps).match(container);
  }

  @Override
  public void steer() {
    maps.steer();
    reduces.steer();
  }
}
