package mronline.hook.mapreduce;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterResponse;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerUpdateType;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.UpdateContainerRequest;
import org.apache.hadoop.yarn.api.records.UpdatedContainer;
import org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** One node under the Capacity Scheduler's rules for asks and for updates of running containers. */
final class ModelScheduler implements ApplicationMasterProtocol {
  final Map<ContainerId, Container> running = new HashMap<>();
  final Map<ContainerId, Long> waitingIncreasesMb = new HashMap<>();
  final List<UpdateContainerRequest> updatesSeen = new ArrayList<>();
  final Set<String> blacklist = new HashSet<>();
  long freeMb = 8192;
  long maximumMb = 8192;
  long stepMb = 1;
  /** The next call is lost before it arrives. */
  boolean dropsCall;
  /** The next call is carried out, but its answer is lost. */
  boolean dropsAnswer;

  /** By priority and request id, which is the order in which they are served. */
  private final Map<Long, ResourceRequest> asks = new TreeMap<>();
  private AllocateResponse unheard;
  private long containers = 1;

  @Override
  public AllocateResponse allocate(AllocateRequest request) throws YarnException, IOException {
    if (dropsCall) {
      dropsCall = false;
      throw new IOException("Connection refused");
    }
    // A repeated call is answered without being read.
    AllocateResponse response = unheard == null ? serve(request) : unheard;
    unheard = dropsAnswer ? response : null;
    if (dropsAnswer) {
      dropsAnswer = false;
      throw new IOException("Connection reset");
    }
    return response;
  }

  /** The sizes of the containers still asked for. */
  List<Long> askedMb() {
    List<Long> sizes = new ArrayList<>();
    asks.values().forEach(ask -> sizes.addAll(Collections.nCopies(ask.getNumContainers(), ask.getCapability().getMemorySize())));
    return sizes;
  }

  private AllocateResponse serve(AllocateRequest request) throws InvalidResourceRequestException {
    // The size is checked whatever the count.
    if (request.getAskList().stream().anyMatch(ask -> ask.getCapability().getMemorySize() > maximumMb)) {
      throw new InvalidResourceRequestException("above the maximum allocation");
    }
    // Grants are made between calls, and so cross whatever this call brings.
    List<UpdatedContainer> updated = grantIncreases();
    List<Container> granted = grantAsks();
    for (ResourceRequest ask : request.getAskList()) {
      if (ResourceRequest.isAnyLocation(ask.getResourceName())) {
        asks.put(((long) ask.getPriority().getPriority() << 48) + ask.getAllocationRequestId(), ask);
      }
    }
    request.getReleaseList().stream().filter(running::containsKey).forEach(id -> freeMb += running.remove(id).getResource().getMemorySize());
    if (request.getResourceBlacklistRequest() != null) {
      blacklist.addAll(request.getResourceBlacklistRequest().getBlacklistAdditions());
      blacklist.removeAll(request.getResourceBlacklistRequest().getBlacklistRemovals());
    }
    request.getUpdateRequests().forEach(update -> take(update, updated));
    return AllocateResponse.newBuilder()
        .allocatedContainers(granted)
        .updatedContainers(updated)
        .updateErrors(new ArrayList<>())
        .completedContainersStatuses(new ArrayList<>())
        .availableResources(Resource.newInstance(freeMb, 1))
        .build();
  }

  private void take(UpdateContainerRequest update, List<UpdatedContainer> updated) {
    updatesSeen.add(update);
    ContainerId id = update.getContainerId();
    boolean justGrown = updated.stream().anyMatch(one -> one.getContainer().getId().equals(id));
    long wantedMb = (update.getCapability().getMemorySize() + stepMb - 1) / stepMb * stepMb;
    long sizeMb = running.get(id).getResource().getMemorySize();
    if (update.getContainerUpdateType() == ContainerUpdateType.DECREASE_RESOURCE) {
      if (justGrown || waitingIncreasesMb.containsKey(id)) {
        throw new AssertionError("a decrease that can cross an increase breaks the ResourceManager's record of the job");
      }
      updated.add(resize(id, wantedMb - sizeMb, ContainerUpdateType.DECREASE_RESOURCE));
    } else if (wantedMb > sizeMb && !justGrown) {
      waitingIncreasesMb.put(id, wantedMb - sizeMb);
    } else {
      waitingIncreasesMb.remove(id);
    }
  }

  private List<UpdatedContainer> grantIncreases() {
    List<UpdatedContainer> updated = new ArrayList<>();
    for (ContainerId id : new ArrayList<>(waitingIncreasesMb.keySet())) {
      if (waitingIncreasesMb.get(id) <= freeMb) {
        updated.add(resize(id, waitingIncreasesMb.remove(id), ContainerUpdateType.INCREASE_RESOURCE));
      }
    }
    return updated;
  }

  private UpdatedContainer resize(ContainerId id, long byMb, ContainerUpdateType type) {
    Container before = running.get(id);
    Container after = Fixtures.container(id.getContainerId(), (int) (before.getResource().getMemorySize() + byMb), Placement.MAP);
    after.setVersion(before.getVersion() + 1);
    running.put(id, after);
    freeMb -= byMb;
    return UpdatedContainer.newInstance(type, after);
  }

  private List<Container> grantAsks() {
    List<Container> granted = new ArrayList<>();
    for (ResourceRequest ask : asks.values()) {
      int sizeMb = (int) ask.getCapability().getMemorySize();
      for (; ask.getNumContainers() > 0 && sizeMb <= freeMb; freeMb -= sizeMb) {
        ask.setNumContainers(ask.getNumContainers() - 1);
        Container container = Fixtures.container(++containers, sizeMb, ask.getPriority().getPriority());
        container.setAllocationRequestId(ask.getAllocationRequestId());
        granted.add(container);
        running.put(container.getId(), Fixtures.container(containers, sizeMb, Placement.MAP));
      }
    }
    return granted;
  }

  @Override
  public RegisterApplicationMasterResponse registerApplicationMaster(RegisterApplicationMasterRequest request) {
    throw new UnsupportedOperationException();
  }

  @Override
  public FinishApplicationMasterResponse finishApplicationMaster(FinishApplicationMasterRequest request) {
    throw new UnsupportedOperationException();
  }
}
