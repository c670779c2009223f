package mronline.hook.yarn;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Resource;

/** The master's answer to a heartbeat; see HeartbeatResponse in hook.proto. */
public final class Plan {
  /** Leaves everything to Hadoop. */
  public static final Plan NONE = new Plan(MissingNode.getInstance(), null);

  /** Fresh tasks to start with one configuration, which is null for the job's own settings. */
  public static final class Slot {
    public final TaskConfiguration configuration;
    public int remaining;

    Slot(TaskConfiguration configuration, int remaining) {
      this.configuration = configuration;
      this.remaining = remaining;
    }
  }

  /** By stage id, with no entry for a stage that is left to Hadoop. */
  public final Map<String, List<Slot>> slots = new HashMap<>();

  public final Map<String, TaskConfiguration> byTaskId = new HashMap<>();
  /** The sizes that running containers are to have. */
  final Map<ContainerId, Long> sizesMb = new HashMap<>();

  public final Set<String> stagesChangingLive = new HashSet<>();
  public final Set<String> abandonedAttemptIds = new HashSet<>();
  final Set<String> avoidedHosts = new HashSet<>();
  public final int heartbeatMs;
  public final boolean wrapsTasks;
  public final boolean sortsByPrefix;
  public final boolean archivesClasses;
  public final boolean holdsSpeculation;
  final boolean withholdsAsks;
  public final int reportRestMs;

  /** Throws for a size that YARN would refuse: one such ask fails the whole call, and in the end the job. */
  public Plan(JsonNode json, Resource largest) {
    json.path("plans").forEach(launchPlan -> readSlots(launchPlan, largest));
    for (JsonNode resize : json.path("resizes")) {
      long sizeMb = Math.min(resize.path("containerMb").asLong(), largest.getMemorySize());
      sizesMb.put(ContainerId.fromString(resize.path("containerId").asText()), sizeMb);
    }
    json.path("abandonedAttemptIds").forEach(id -> abandonedAttemptIds.add(id.asText()));
    json.path("avoidedHosts").forEach(host -> avoidedHosts.add(host.asText()));
    heartbeatMs = json.path("heartbeatMs").asInt();
    wrapsTasks = json.path("wrapsTasks").asBoolean();
    sortsByPrefix = json.path("sortsByPrefix").asBoolean();
    archivesClasses = json.path("archivesClasses").asBoolean();
    holdsSpeculation = json.path("holdsSpeculation").asBoolean();
    withholdsAsks = json.path("withholdsAsks").asBoolean();
    reportRestMs = json.path("reportRestMs").asInt();
  }

  private void readSlots(JsonNode launchPlan, Resource largest) {
    String stageId = launchPlan.path("stageId").asText();
    List<Slot> read = new ArrayList<>();
    for (JsonNode slot : launchPlan.path("slots")) {
      TaskConfiguration configuration = slot.has("configuration") ? new TaskConfiguration(slot.get("configuration")) : null;
      if (configuration != null && !fits(configuration, largest)) {
        throw new IllegalArgumentException("configuration " + configuration.id + " does not fit in " + largest);
      }
      read.add(new Slot(configuration, slot.path("count").asInt()));
      slot.path("taskIds").forEach(taskId -> byTaskId.put(taskId.asText(), configuration));
    }
    slots.put(stageId, read);
    if (launchPlan.path("liveChanges").asBoolean()) {
      stagesChangingLive.add(stageId);
    }
  }

  private static boolean fits(TaskConfiguration configuration, Resource largest) {
    return configuration.containerMb > 0
        && configuration.containerMb <= largest.getMemorySize()
        && configuration.vcores > 0
        && configuration.vcores <= largest.getVirtualCores();
  }
}
