package mronline.hook.yarn;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.Resource;

/** What the master wants until it says otherwise; see policy.proto. */
public final class Policy {
  /** Leaves everything to Hadoop. */
  public static final Policy NONE = new Policy(MissingNode.getInstance(), null);
  /** Holds a new job's asks back for the moment that its first policy takes, or its first wave would run untuned. */
  public static final Policy AWAITED = new Policy(JsonNodeFactory.instance.objectNode().put("withholdsAsks", true).put("heartbeatMs", 200), null);

  /** By stage id, with no entry for a stage that is left to Hadoop. */
  public final Map<String, StagePolicy> stages = new HashMap<>();
  /** The sizes that running attempts' containers are to have, by attempt id. */
  final Map<String, Long> sizesMb = new HashMap<>();

  public final Set<String> abandonedAttemptIds = new HashSet<>();
  final Set<String> avoidedHosts = new HashSet<>();
  /** Missing where the ApplicationMaster is to have the job's own size. */
  final JsonNode applicationMaster;

  public final int heartbeatMs;
  public final boolean wrapsTasks;
  public final boolean sortsByPrefix;
  public final boolean archivesClasses;
  public final boolean holdsSpeculation;
  public final boolean withholdsAsks;
  public final int idleReleaseMs;
  final long heardSequence;
  final int leaseMs;
  final int reportIntervalMs;

  /** Throws for a policy that must not be followed. */
  public Policy(JsonNode json, Resource largest) {
    json.path("stages").forEach(stage -> stages.put(stage.path("stageId").asText(), new StagePolicy(stage, largest)));
    for (JsonNode resize : json.path("resizes")) {
      long sizeMb = Math.min(resize.path("containerMb").asLong(), largest.getMemorySize());
      sizesMb.put(resize.path("attemptId").asText(), sizeMb);
    }
    json.path("abandonedAttemptIds").forEach(id -> abandonedAttemptIds.add(id.asText()));
    json.path("avoidedHosts").forEach(host -> avoidedHosts.add(host.asText()));
    applicationMaster = json.path("applicationMaster");
    heartbeatMs = json.path("heartbeatMs").asInt();
    wrapsTasks = json.path("wrapsTasks").asBoolean();
    sortsByPrefix = json.path("sortsByPrefix").asBoolean();
    archivesClasses = json.path("archivesClasses").asBoolean();
    holdsSpeculation = json.path("holdsSpeculation").asBoolean();
    withholdsAsks = json.path("withholdsAsks").asBoolean();
    idleReleaseMs = json.path("idleReleaseMs").asInt();
    heardSequence = json.path("heardSequence").asLong();
    leaseMs = json.path("leaseMs").asInt();
    reportIntervalMs = json.path("reportIntervalMs").asInt();
  }
}
