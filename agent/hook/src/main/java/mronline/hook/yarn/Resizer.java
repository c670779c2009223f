package mronline.hook.yarn;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerUpdateType;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.UpdateContainerError;
import org.apache.hadoop.yarn.api.records.UpdateContainerRequest;
import org.apache.hadoop.yarn.api.records.UpdatedContainer;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Changes the size of running containers. The ResourceManager tells a NodeManager of a decrease, and we show it an
 * increase.
 *
 * <p>A decrease must never be sent while an increase may be waiting: if the two meet in one call, the ResourceManager
 * throws in that call and in every later one. So an increase is withdrawn first, by asking for the present size.
 */
public final class Resizer {
  private static final Logger LOG = LoggerFactory.getLogger(Resizer.class);
  /** Time for each node to have sent a heartbeat, and so to have been offered an increase. */
  private static final long RESTORING_MS = 2500;

  /** An increase that the ResourceManager may hold. */
  private static final class Increase {
    /** 0 once it is in doubt whether the request arrived. */
    long sizeMb;

    final long sinceMs;

    Increase(long sizeMb, long sinceMs) {
      this.sizeMb = sizeMb;
      this.sinceMs = sinceMs;
    }
  }

  private final Grants<?> grants;
  /** Null in an ApplicationMaster that is never resized. */
  private final OwnContainer own;

  private final NodeManagers nodes;
  private final Executor background;
  private final LongSupplier clockMs;
  private final Map<ContainerId, Increase> increases = new HashMap<>();
  private final Set<ContainerId> withdrawing = new HashSet<>();
  /** After a refusal the ResourceManager's idea of a container's size may differ from ours. */
  private final Set<ContainerId> refused = new HashSet<>();
  /** The latest token of each container whose NodeManager has yet to take it. */
  private final Map<ContainerId, Container> unshown = new HashMap<>();

  private final Set<ContainerId> showing = new HashSet<>();
  private boolean lastCallFailed;
  private long headroomMb;

  public Resizer(Grants<?> grants, OwnContainer own, NodeManagers nodes, Executor background, LongSupplier clockMs) {
    this.grants = grants;
    this.own = own;
    this.nodes = nodes;
    this.background = background;
    this.clockMs = clockMs;
  }

  public synchronized List<UpdateContainerRequest> requests(Policy policy) {
    withdrawing.clear();
    Stream.of(increases.keySet(), refused, unshown.keySet()).forEach(ids -> ids.removeIf(id -> grantOf(id) == null));
    List<UpdateContainerRequest> requests = new ArrayList<>();
    // The repeat of a call that did arrive is answered without being read.
    if (lastCallFailed) {
      return requests;
    }
    for (Grant<?> grant : grants.held()) {
      addRequest(requests, grant, wantedMb(grant, policy));
    }
    // After the tasks, which cannot keep themselves small, have had their pick of the headroom.
    long ownWantedMb = own == null ? 0 : own.wantedMb(policy, headroomMb, clockMs.getAsLong());
    if (ownWantedMb > 0) {
      addRequest(requests, own.grant(), ownWantedMb);
    }
    return requests;
  }

  private void addRequest(List<UpdateContainerRequest> requests, Grant<?> grant, long wantedMb) {
    ContainerId id = grant.container.getId();
    long sizeMb = grant.size.getMemorySize();
    Increase increase = increases.get(id);
    if (increase != null) {
      if (increase.sizeMb != wantedMb) {
        withdrawing.add(id);
        requests.add(request(grant, ContainerUpdateType.INCREASE_RESOURCE, sizeMb));
      }
    } else if (wantedMb > sizeMb) {
      increases.put(id, new Increase(wantedMb, clockMs.getAsLong()));
      requests.add(request(grant, ContainerUpdateType.INCREASE_RESOURCE, wantedMb));
    } else if (wantedMb < sizeMb && !refused.contains(id)) {
      grant.shrinkingToMb = wantedMb;
      requests.add(request(grant, ContainerUpdateType.DECREASE_RESOURCE, wantedMb));
    }
  }

  private Grant<?> ownGrant() {
    return own == null ? null : own.grant();
  }

  private Grant<?> grantOf(ContainerId id) {
    Grant<?> ownGrant = ownGrant();
    return ownGrant != null && ownGrant.container.getId().equals(id) ? ownGrant : grants.of(id);
  }

  /** Whether new tasks should wait a moment: they would otherwise take the memory that shrunk containers need back. */
  synchronized boolean isRestoring() {
    return increases.values().stream().anyMatch(increase -> clockMs.getAsLong() - increase.sinceMs < RESTORING_MS);
  }

  /** Only the hook knows this, as it grows the ApplicationMaster's container without being told to. */
  synchronized boolean isApplicationMasterGrowing() {
    Grant<?> ownGrant = ownGrant();
    return ownGrant != null && increases.containsKey(ownGrant.container.getId());
  }

  public synchronized void callFailed() {
    lastCallFailed = true;
    increases.values().forEach(increase -> increase.sizeMb = 0);
  }

  public synchronized void accept(AllocateResponse response) {
    boolean repeated = lastCallFailed;
    lastCallFailed = false;
    headroomMb = response.getAvailableResources() == null ? 0 : response.getAvailableResources().getMemorySize();
    response.getUpdateErrors().forEach(this::acceptRefusal);
    withdrawing.forEach(increases::remove);
    response.getUpdatedContainers().forEach(this::acceptUpdate);
    if (!repeated) {
      Stream.concat(grants.held().stream(), Stream.of(ownGrant())).filter(Objects::nonNull).forEach(grant -> grant.shrinkingToMb = Long.MAX_VALUE);
    }
    for (Container grown : new ArrayList<>(unshown.values())) {
      if (showing.add(grown.getId())) {
        background.execute(() -> show(grown));
      }
    }
  }

  /** With no master to watch it, a container gets the job's own size back, as far as the scheduler has room. */
  private long wantedMb(Grant<?> grant, Policy policy) {
    long sizeMb = grant.size.getMemorySize();
    Long plannedMb = policy.sizesMb.get(String.valueOf(grant.attempt));
    if (plannedMb != null) {
      return plannedMb;
    }
    boolean unwatched = !policy.wrapsTasks && grant.attempt != null && grant.configuration != null && grant.configuration.resizable;
    long lackMb = grant.ownMb - sizeMb;
    if (!unwatched || lackMb <= 0 || lackMb > headroomMb) {
      return sizeMb;
    }
    headroomMb -= lackMb;
    return grant.ownMb;
  }

  private static UpdateContainerRequest request(Grant<?> grant, ContainerUpdateType type, long sizeMb) {
    Resource size = Resource.newInstance(grant.size);
    size.setMemorySize(sizeMb);
    return UpdateContainerRequest.newInstance(grant.container.getVersion(), grant.container.getId(), type, size, ExecutionType.GUARANTEED);
  }

  private void acceptRefusal(UpdateContainerError error) {
    ContainerId id = error.getUpdateContainerRequest().getContainerId();
    Grant<?> grant = grantOf(id);
    if (refused.add(id)) {
      LOG.info("YARN does not resize {}: {}", id, error.getReason());
    }
    withdrawing.remove(id);
    if (increases.containsKey(id)) {
      increases.get(id).sizeMb = 0;
    }
    if (grant != null && error.getCurrentContainerVersion() >= 0) {
      grant.container.setVersion(error.getCurrentContainerVersion());
    }
  }

  private void acceptUpdate(UpdatedContainer update) {
    Container resized = update.getContainer();
    Grant<?> grant = grantOf(resized.getId());
    if (grant == null) {
      return;
    }
    if (update.getUpdateType() == ContainerUpdateType.INCREASE_RESOURCE) {
      increases.remove(resized.getId());
    }
    long sizeMb = resized.getResource().getMemorySize();
    LOG.info("{} goes from {} to {} MB", grant == ownGrant() ? "The ApplicationMaster" : grant.attempt, grant.size.getMemorySize(), sizeMb);
    grant.size = resized.getResource();
    grant.sizes.add(System.currentTimeMillis(), sizeMb);
    grant.container.setVersion(resized.getVersion());
    grant.usableMb = Math.min(grant.usableMb, sizeMb);
    unshown.compute(resized.getId(), (id, older) -> grant.usableMb < sizeMb ? resized : null);
  }

  /** Tried again after each call to the ResourceManager, until it has worked. */
  private void show(Container grown) {
    long limitMb = 0;
    try {
      limitMb = nodes.update(grown);
    } catch (IOException | YarnException | RuntimeException problem) {
      LOG.warn("The NodeManager of {} has not taken its new size: {}", grown.getId(), problem.toString());
    }
    synchronized (this) {
      showing.remove(grown.getId());
      Grant<?> grant = grantOf(grown.getId());
      long sizeMb = grown.getResource().getMemorySize();
      if (grant != null && limitMb >= sizeMb && unshown.get(grown.getId()) == grown) {
        unshown.remove(grown.getId());
        grant.usableMb = sizeMb;
      }
    }
  }
}
