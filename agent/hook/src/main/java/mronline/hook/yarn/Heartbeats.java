package mronline.hook.yarn;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import org.apache.hadoop.yarn.api.ApplicationConstants.Environment;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;

/** Words an application's state for the master; see HeartbeatRequest in hook.proto. */
public abstract class Heartbeats {
  /** Why no more plans are followed; null while they are. */
  public volatile String gaveUpBecause;

  private long sequence;
  private long headroomMb;
  private int clusterNodes;
  private long liveHeapBytes;

  /** Adds the job's id, stages and attempts, and its description if one is wanted. */
  protected abstract void writeJob(ObjectNode json, boolean running, JsonNode wanted);

  /** The master has taken in the last heartbeat. */
  protected abstract void acknowledge();

  public void noteCluster(AllocateResponse response) {
    headroomMb = response.getAvailableResources() == null ? 0 : Math.max(0, response.getAvailableResources().getMemorySize());
    clusterNodes = response.getNumClusterNodes();
  }

  /** `wanted` is the master's request for a description, or null. */
  ObjectNode next(String finalState, JsonNode wanted) {
    liveHeapBytes = Math.max(liveHeapBytes, survivingHeapBytes());
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("sequence", ++sequence)
            .put("finalState", finalState)
            .put("gaveUpBecause", gaveUpBecause)
            .put("headroomMb", headroomMb)
            .put("clusterNodes", clusterNodes)
            .put("timeMs", System.currentTimeMillis())
            .put("applicationMasterContainerId", System.getenv(Environment.CONTAINER_ID.name()))
            .put("applicationMasterLiveHeapMb", liveHeapBytes >> 20);
    writeJob(json, finalState.isEmpty(), wanted);
    return json;
  }

  /** Whatever has left the nursery. It includes some garbage, which errs on the safe side. */
  private static long survivingHeapBytes() {
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getType() == MemoryType.HEAP && !pool.getName().contains("Eden"))
        .mapToLong(pool -> pool.getUsage().getUsed())
        .sum();
  }
}
