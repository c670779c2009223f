package mronline.hook.mapreduce;

import java.io.IOException;
import java.net.URISyntaxException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import mronline.hook.yarn.Allocation;
import mronline.hook.yarn.AskTable;
import mronline.hook.yarn.Grant;
import mronline.hook.yarn.Grants;
import mronline.hook.yarn.Heartbeats;
import mronline.hook.yarn.HookJar;
import mronline.hook.yarn.MasterLink;
import mronline.hook.yarn.NodeManagers;
import mronline.hook.yarn.Plan;
import mronline.hook.yarn.Resizer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.app.AppContext;
import org.apache.hadoop.mapreduce.v2.app.job.Job;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEventType;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.Time;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersRequest;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The hook's life in an ApplicationMaster. It carries out plans and reports; it decides nothing. */
public final class JobHook {
  private static final Logger LOG = LoggerFactory.getLogger(JobHook.class);
  /** A call to a node that is down takes minutes, and must not hold up the growth of containers on others. */
  private static final int NODE_MANAGER_THREADS = 16;

  // Hadoop makes the policy and the RPC layer separately, by name, so they can meet only here.
  private static volatile AppContext offeredContext;
  private static volatile Configuration offeredConf;
  private static volatile JobHook current;

  private final Internals internals;
  private final Grants<TaskAttemptId> grants = new Grants<>();
  private final Allocation<TaskAttemptId> allocation;
  private final Launcher launcher;
  private final Heartbeats heartbeats;
  private final MasterLink link;
  private final boolean heartbeatIsFinal;
  private volatile Resource largestContainer;
  private volatile Plan plan = Plan.NONE;
  private volatile boolean finished;

  private JobHook(AppContext context, Configuration conf, Job job, RegisterApplicationMasterResponse registration)
      throws ReflectiveOperationException, URISyntaxException {
    internals = new Internals(context);
    largestContainer = registration.getMaximumResourceCapability();
    Executor background = Executors.newFixedThreadPool(NODE_MANAGER_THREADS, new Daemon.DaemonFactory());
    Resizer resizer = new Resizer(grants, NodeManagers.of(conf), background, Time::monotonicNow);
    allocation = new Allocation<>(new AskTable(Placements.PRIORITIES), new Placements(internals), grants, resizer);
    HookJar jar = new HookJar(conf, conf.get(MRJobConfig.MAPREDUCE_JOB_DIR), context.getApplicationAttemptId());
    launcher = new Launcher(grants, jar::addTo, internals::followsFailure, job.getTotalMaps(), job.getTotalReduces());
    heartbeats = new JobHeartbeats(job, internals, grants, new Description(conf, job, internals, registration));
    link = new MasterLink(heartbeats);
    heartbeatIsFinal = conf.getFinalParameters().contains(MRJobConfig.MR_AM_TO_RM_HEARTBEAT_INTERVAL_MS);
    Forgiveness forgiveness = new Forgiveness(grants, internals::stateOf, internals.attemptHandler());
    internals.eventHandlers.put(TaskAttemptEventType.class, new Bookkeeping(grants, forgiveness));
  }

  public static void offer(AppContext context, Configuration conf) {
    offeredConf = conf;
    offeredContext = context;
  }

  /** Null in a job that is left alone. */
  public static JobHook current() {
    return current;
  }

  public static void afterRegistering(RegisterApplicationMasterResponse registration) {
    if (current != null) {
      // The ResourceManager has restarted, and has forgotten every ask.
      current.largestContainer = registration.getMaximumResourceCapability();
      current.allocation.resendEverything();
      return;
    }
    AppContext context = offeredContext;
    offeredContext = null;
    if (context == null || offeredConf.getTrimmed("mronline.mode", "").equalsIgnoreCase("off")) {
      return;
    }
    try {
      Job job = context.getAllJobs().values().iterator().next();
      if (!job.isUber()) {
        current = new JobHook(context, offeredConf, job, registration);
        // Before the allocator first sleeps, since the plan may shorten that sleep.
        current.renewPlan();
      }
    } catch (ReflectiveOperationException | URISyntaxException | RuntimeException | LinkageError problem) {
      LOG.warn("This ApplicationMaster is not as mronline expects, so the job runs untuned", problem);
    }
  }

  public AllocateResponse allocate(ApplicationMasterProtocol resourceManager, AllocateRequest request) throws IOException, YarnException {
    renewPlan();
    AllocateResponse response = allocation.call(resourceManager, request, plan);
    heartbeats.noteCluster(response);
    return response;
  }

  public void beforeLaunch(StartContainersRequest request) {
    for (StartContainerRequest start : request.getStartContainerRequests()) {
      launcher.prepare(start, plan);
    }
  }

  /** Hadoop repeats the call until the ResourceManager confirms; the master is told once. */
  public void beforeFinish(FinalApplicationStatus status) {
    if (!finished && status != FinalApplicationStatus.UNDEFINED) {
      finished = true;
      exchange(status.name());
    }
  }

  private void renewPlan() {
    long startMs = Time.monotonicNow();
    // A retired hook still reports, so that the master hears how the job ends.
    Plan answered = finished ? Plan.NONE : exchange("");
    plan = launcher.problem == null && !allocation.retired ? answered : Plan.NONE;
    internals.setHeartbeatMs(heartbeatIsFinal ? 0 : plan.heartbeatMs, Time.monotonicNow() - startMs);
    for (Grant<TaskAttemptId> grant : grants.held()) {
      if (grant.attempt != null && plan.abandonedAttemptIds.remove(grant.attempt.toString())) {
        internals.context.getEventHandler().handle(new Forgiveness.Abandon(grant.attempt));
      }
    }
  }

  private Plan exchange(String finalState) {
    heartbeats.gaveUpBecause = allocation.retired ? "the hook met a fault in the ApplicationMaster" : launcher.problem;
    try {
      return link.exchange(finalState, largestContainer);
    } catch (RuntimeException | LinkageError problem) {
      if (!allocation.retired) {
        allocation.retire(problem);
      }
      return Plan.NONE;
    }
  }
}
