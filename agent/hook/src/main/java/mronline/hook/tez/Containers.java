package mronline.hook.tez;

import java.io.IOException;
import java.net.URISyntaxException;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import mronline.hook.yarn.Grant;
import mronline.hook.yarn.Grants;
import mronline.hook.yarn.HookJar;
import mronline.hook.yarn.NodeManagers;
import mronline.hook.yarn.Policy;
import mronline.hook.yarn.Resizer;
import mronline.hook.yarn.TaskConfiguration;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.Time;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.tez.common.TezCommonUtils;
import org.apache.tez.dag.records.TezTaskAttemptID;

/** A session's containers, which outlive its tasks and its DAGs. Tez asks for them itself; we add only their resizing. */
final class Containers {
  private static final int NODE_MANAGER_THREADS = 16;

  /** What we know of one. */
  static final class Held {
    volatile Grant<TezTaskAttemptID> grant;
    /** Null until it is launched, and for a JVM with nothing of ours. */
    volatile JvmOptions options;
    /** Since the epoch; 0 until it has had a task. */
    volatile long firstTaskMs;
    volatile long idleSinceMs = Time.monotonicNow();
    volatile boolean expired;

    private Held(Grant<TezTaskAttemptID> grant) {
      this.grant = grant;
    }

    boolean isIdle() {
      return grant.attempt == null;
    }
  }

  private final Configuration conf;
  private final ApplicationAttemptId application;
  private final Grants<TezTaskAttemptID> grants = new Grants<>();
  private final Map<ContainerId, Held> held = new ConcurrentHashMap<>();
  private final Resizer resizer;
  private HookJar jar;
  /** Null until the ResourceManager has answered. */
  volatile AllocateResponse lastResponse;

  Containers(Configuration conf, ApplicationAttemptId application) {
    this.conf = conf;
    this.application = application;
    Executor background = Executors.newFixedThreadPool(NODE_MANAGER_THREADS, new Daemon.DaemonFactory());
    resizer = new Resizer(grants, null, NodeManagers.of(conf), background, Time::monotonicNow);
  }

  Held of(ContainerId id) {
    return held.get(id);
  }

  Collection<Held> all() {
    return held.values();
  }

  /** Puts the hook's jar where YARN can fetch it. No container is to have our options before that has worked. */
  synchronized void stageJar() throws IOException, URISyntaxException {
    if (jar == null) {
      String folder = TezCommonUtils.getTezSystemStagingPath(conf, application.getApplicationId().toString()).toString();
      HookJar staged = new HookJar(conf, folder, application);
      staged.stage();
      jar = staged;
    }
  }

  void sendJar(ContainerLaunchContext launch) throws IOException {
    if (launch.getCommands().stream().anyMatch(command -> command.contains(JvmOptions.AGENT))) {
      stagedJar().addTo(launch);
    }
  }

  private synchronized HookJar stagedJar() {
    return jar;
  }

  /** A new container goes to its first task. Only then is it known which size it stands in for. */
  void launch(Held container, JvmOptions options, long ownMb) {
    container.options = options;
    container.grant = new Grant<>(container.grant.container, "", ownMb, null, null);
    grants.add(container.grant);
  }

  /** Returns the size that the task can count on: a decrease for the task before it may be on its way. */
  long occupy(Held container, TezTaskAttemptID attempt, TaskConfiguration configuration) {
    synchronized (resizer) {
      container.grant.attempt = attempt;
      container.grant.configuration = configuration;
      container.expired = false;
      return Math.min(container.grant.usableMb, container.grant.shrinkingToMb);
    }
  }

  void vacate(Held container, TezTaskAttemptID attempt) {
    synchronized (resizer) {
      if (attempt.equals(container.grant.attempt)) {
        container.grant.attempt = null;
        container.idleSinceMs = Time.monotonicNow();
      }
    }
  }

  void afterRegistering() {
    if (lastResponse != null) {
      resizer.callFailed();
    }
  }

  AllocateResponse allocate(ApplicationMasterProtocol resourceManager, AllocateRequest request, Policy policy, Consumer<Throwable> onFault)
      throws IOException, YarnException {
    try {
      request.getReleaseList().forEach(this::drop);
      request.setUpdateRequests(resizer.requests(policy));
    } catch (RuntimeException | LinkageError problem) {
      onFault.accept(problem);
    }
    AllocateResponse response;
    try {
      response = resourceManager.allocate(request);
    } catch (IOException | YarnException | RuntimeException problem) {
      resizer.callFailed();
      throw problem;
    }
    try {
      accept(response);
    } catch (RuntimeException | LinkageError problem) {
      onFault.accept(problem);
    }
    return response;
  }

  private void accept(AllocateResponse response) {
    resizer.accept(response);
    for (Container granted : response.getAllocatedContainers()) {
      // A copy, as Tez is shown another size.
      Container own = Container.newInstance(
          granted.getId(), granted.getNodeId(), granted.getNodeHttpAddress(), granted.getResource(), granted.getPriority(), granted.getContainerToken());
      held.putIfAbsent(granted.getId(), new Held(new Grant<>(own, "", granted.getResource().getMemorySize(), null, null)));
    }
    for (ContainerStatus status : response.getCompletedContainersStatuses()) {
      Held container = held.get(status.getContainerId());
      if (container != null) {
        container.grant.noteExit(status.getExitStatus());
      }
      drop(status.getContainerId());
    }
    lastResponse = response;
  }

  private void drop(ContainerId id) {
    held.remove(id);
    grants.drop(id);
  }
}
