package mronline.hook.am;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.mapreduce.v2.api.records.TaskId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Resource;

/** The master's answer to a heartbeat; see HeartbeatResponse in hook.proto. */
final class Plan {
  /** Leaves everything to Hadoop. */
  static final Plan NONE = new Plan(MissingNode.getInstance(), null);

  /** Fresh tasks to start with one configuration, which is null for the job's own settings. */
  static final class Slot {
    final TaskConfiguration configuration;
    int remaining;

    Slot(TaskConfiguration configuration, int remaining) {
      this.configuration = configuration;
      this.remaining = remaining;
    }
  }

  /** No entry for a task type that is left to Hadoop. */
  final Map<TaskType, List<Slot>> slots = new EnumMap<>(TaskType.class);

  final Map<String, TaskConfiguration> byTaskId = new HashMap<>();
  private final Set<Integer> namedIndexes = new HashSet<>();
  /** The sizes that running containers are to have. */
  final Map<ContainerId, Long> sizesMb = new HashMap<>();

  final Set<TaskType> changingLive = EnumSet.noneOf(TaskType.class);
  final Set<String> abandonedAttemptIds = new HashSet<>();
  final Set<String> avoidedHosts = new HashSet<>();
  final int heartbeatMs;
  final boolean wrapsTasks;
  final boolean sortsByPrefix;
  final boolean archivesClasses;
  final boolean holdsSpeculation;
  final boolean withholdsAsks;
  final int reportRestMs;

  /** Throws for a size that YARN would refuse: one such ask fails the whole call, and in the end the job. */
  Plan(JsonNode json, Resource largest) {
    readSlots(TaskType.MAP, json.path("maps"), largest);
    readSlots(TaskType.REDUCE, json.path("reduces"), largest);
    byTaskId.keySet().forEach(taskId -> namedIndexes.add(Integer.valueOf(taskId.substring(taskId.lastIndexOf('_') + 1))));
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

  /** Asked of every waiting task at each heartbeat, where spelling out each id would be slow. */
  boolean names(TaskId task) {
    return !namedIndexes.isEmpty() && namedIndexes.contains(task.getId()) && byTaskId.containsKey(task.toString());
  }

  private void readSlots(TaskType type, JsonNode launchPlan, Resource largest) {
    if (!launchPlan.isObject()) {
      return;
    }
    List<Slot> read = new ArrayList<>();
    for (JsonNode slot : launchPlan.path("slots")) {
      TaskConfiguration configuration = slot.has("configuration") ? new TaskConfiguration(slot.get("configuration")) : null;
      if (configuration != null && !fits(configuration, largest)) {
        throw new IllegalArgumentException("configuration " + configuration.id + " does not fit in " + largest);
      }
      read.add(new Slot(configuration, slot.path("count").asInt()));
      slot.path("taskIds").forEach(taskId -> byTaskId.put(taskId.asText(), configuration));
    }
    slots.put(type, read);
    if (launchPlan.path("liveChanges").asBoolean()) {
      changingLive.add(type);
    }
  }

  private static boolean fits(TaskConfiguration configuration, Resource largest) {
    return configuration.containerMb > 0
        && configuration.containerMb <= largest.getMemorySize()
        && configuration.vcores > 0
        && configuration.vcores <= largest.getVirtualCores();
  }
}
