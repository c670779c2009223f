package mronline.hook.yarn;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import mronline.hook.task.Settings;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.UpdateContainerRequest;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rewrites each call to the ResourceManager by a policy, and its answer into what Hadoop expects. */
public final class Allocation<A> {
  private static final Logger LOG = LoggerFactory.getLogger(Allocation.class);

  /** After a fault of ours, no more policies are followed in this job. */
  public volatile boolean retired;

  private final AskTable asks;
  private final AvoidedHosts avoidedHosts = new AvoidedHosts();
  private final Placer<A> placer;
  private final Grants<A> grants;
  private final Resizer resizer;
  private final IdleTime<A> idleTime;
  /** Released until the ResourceManager reports them gone, as a call may be lost. */
  private final Set<ContainerId> unwanted = new HashSet<>();

  public Allocation(AskTable asks, Placer<A> placer, Grants<A> grants, Resizer resizer, IdleTime<A> idleTime) {
    this.asks = asks;
    this.placer = placer;
    this.grants = grants;
    this.resizer = resizer;
    this.idleTime = idleTime;
  }

  /** A fault of ours never reaches Hadoop: from then on its own asks stand. */
  public AllocateResponse call(ApplicationMasterProtocol resourceManager, AllocateRequest request, Policy policy) throws IOException, YarnException {
    long madeMs = idleTime.nowMs();
    AllocateResponse response;
    try {
      response = resourceManager.allocate(rewriteOrRetire(request, policy));
    } catch (IOException | YarnException | RuntimeException problem) {
      resendEverything();
      // A refusal may be of one of our asks, and Hadoop gives up on a ResourceManager that keeps refusing.
      retired |= problem instanceof RuntimeException || problem.getClass().getSimpleName().startsWith("InvalidResource");
      throw problem;
    }
    try {
      idleTime.answered(madeMs);
      accept(response);
    } catch (RuntimeException | LinkageError problem) {
      retire(problem);
    }
    return response;
  }

  /** For a ResourceManager that has restarted, or may have missed a call. */
  public void resendEverything() {
    asks.resendEverything();
    resizer.callFailed();
  }

  /** Only from the allocator's thread. */
  public void retire(Throwable problem) {
    LOG.warn("The mronline hook failed, so the rest of the job runs untuned", problem);
    retired = true;
    resendEverything();
  }

  private AllocateRequest rewriteOrRetire(AllocateRequest request, Policy policy) {
    boolean wasRetired = retired;
    try {
      return rewrite(request, wasRetired ? Policy.NONE : policy);
    } catch (RuntimeException | LinkageError problem) {
      retire(problem);
      return wasRetired ? request : rewriteOrRetire(request, policy);
    }
  }

  /** A copy, since Hadoop keeps using the objects in its request. */
  private AllocateRequest rewrite(AllocateRequest request, Policy policy) {
    request.getReleaseList().forEach(grants::drop);
    List<ResourceRequest> sent = asks.absorb(request.getAskList());
    List<UpdateContainerRequest> resizes = resizer.requests(policy);
    boolean withheld = policy.withholdsAsks || (!policy.wrapsTasks && resizer.isRestoring());
    sent.addAll(asks.changes(placer.ask(asks, policy, withheld)));

    List<ContainerId> released = new ArrayList<>(request.getReleaseList());
    released.addAll(unwanted);
    released.forEach(idleTime::released);
    // YARN makes no increase on a host that the job avoids.
    Set<String> avoided = resizer.isApplicationMasterGrowing() ? Collections.emptySet() : policy.avoidedHosts;
    return AllocateRequest.newBuilder()
        .responseId(request.getResponseId())
        .progress(request.getProgress())
        .askList(sent)
        .releaseList(released)
        .resourceBlacklistRequest(avoidedHosts.merge(request.getResourceBlacklistRequest(), avoided))
        .updateRequests(resizes)
        .build();
  }

  /** Edits the answer in place. Hadoop never hears of a container that we did not want. */
  private void accept(AllocateResponse response) {
    resizer.accept(response);
    for (Iterator<Container> granted = response.getAllocatedContainers().iterator(); granted.hasNext(); ) {
      Container container = granted.next();
      asks.granted(container);
      Grant<A> grant = placer.match(container);
      idleTime.granted(container, grant);
      if (grant == null) {
        unwanted.add(container.getId());
        granted.remove();
      } else {
        grants.add(grant);
      }
    }
    placer.steer();

    for (Iterator<ContainerStatus> ended = response.getCompletedContainersStatuses().iterator(); ended.hasNext(); ) {
      ContainerStatus status = ended.next();
      Grant<A> grant = grants.of(status.getContainerId());
      if (grant != null) {
        if (grant.configuration != null && status.getExitStatus() == Settings.NOT_APPLIED_EXIT_CODE) {
          grant.givenBack = true;
        }
        grant.noteExit(status.getExitStatus());
      }
      grants.drop(status.getContainerId());
      idleTime.completed(status.getContainerId());
      if (unwanted.remove(status.getContainerId())) {
        ended.remove();
      }
    }
  }
}
