package mronline.hook.am;

import mronline.hook.mapreduce.JobHook;
import org.apache.hadoop.conf.Configurable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.checkpoint.TaskCheckpointID;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskId;
import org.apache.hadoop.mapreduce.v2.app.AppContext;
import org.apache.hadoop.mapreduce.v2.app.rm.preemption.AMPreemptionPolicy;
import org.apache.hadoop.mapreduce.v2.app.rm.preemption.NoopAMPreemptionPolicy;
import org.apache.hadoop.yarn.api.records.PreemptionMessage;

/**
 * A preemption policy only because that is how Hadoop hands out its AppContext. The site's policy does the work.
 * Sites' files name this class, so it cannot move.
 */
public final class HookedPolicy implements AMPreemptionPolicy, Configurable {
  private Configuration conf;
  private AMPreemptionPolicy chained;

  public HookedPolicy(AMPreemptionPolicy own, Configuration conf) {
    this.chained = own;
    this.conf = conf;
  }

  /** Called by Hadoop, and then {@link #setConf}, for a job that names this class as its policy. */
  public HookedPolicy() {}

  @Override
  public void setConf(Configuration conf) {
    this.conf = conf;
    chained = Chained.instance(conf, MRJobConfig.MR_AM_PREEMPTION_POLICY, NoopAMPreemptionPolicy.class, AMPreemptionPolicy.class);
  }

  @Override
  public Configuration getConf() {
    return conf;
  }

  @Override
  public void init(AppContext context) {
    chained.init(context);
    JobHook.offer(context, conf);
  }

  @Override
  public void preempt(Context context, PreemptionMessage message) {
    chained.preempt(context, message);
  }

  @Override
  public boolean isPreempted(TaskAttemptId attempt) {
    return chained.isPreempted(attempt);
  }

  @Override
  public void reportSuccessfulPreemption(TaskAttemptId attempt) {
    chained.reportSuccessfulPreemption(attempt);
  }

  @Override
  public void handleFailedContainer(TaskAttemptId attempt) {
    chained.handleFailedContainer(attempt);
  }

  @Override
  public void handleCompletedContainer(TaskAttemptId attempt) {
    chained.handleCompletedContainer(attempt);
  }

  @Override
  public TaskCheckpointID getCheckpointID(TaskId task) {
    return chained.getCheckpointID(task);
  }

  @Override
  public void setCheckpointID(TaskId task, TaskCheckpointID checkpoint) {
    chained.setCheckpointID(task, checkpoint);
  }
}
