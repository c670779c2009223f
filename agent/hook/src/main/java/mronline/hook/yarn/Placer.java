package mronline.hook.yarn;

import java.util.List;
import org.apache.hadoop.yarn.api.records.Container;

/** The part of a call to the ResourceManager that depends on how an ApplicationMaster gives containers to tasks. */
public interface Placer<A> {
  /** Enters our asks in the table, unless they are withheld. Returns the priorities at which they replace Hadoop's. */
  List<Integer> ask(AskTable asks, Policy policy, boolean withheld);

  /** Null for a container that is no longer wanted. */
  Grant<A> match(Container container);

  /** After all grants are matched: sees to it that each goes to the task it is meant for. */
  void steer();
}
