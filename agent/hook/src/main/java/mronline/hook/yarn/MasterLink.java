package mronline.hook.yarn;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.SocketTimeoutException;
import mronline.hook.Relay;
import org.apache.hadoop.util.Time;
import org.apache.hadoop.yarn.api.records.Resource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Trades a heartbeat for a plan. A plan outlives the master's silence by a short lease, and no longer. */
public final class MasterLink {
  private static final Logger LOG = LoggerFactory.getLogger(MasterLink.class);
  private static final int DEADLINE_MS = 1200;
  /** The last heartbeat has no next one to make up for it, and holds up no task. */
  private static final int LAST_DEADLINE_MS = 4000;
  private static final long LEASE_MS = 2500;
  /** A frozen master costs each call the whole deadline, so it is not asked at every heartbeat. */
  private static final long REST_AFTER_TIMEOUT_MS = 3000;

  private final ObjectMapper mapper = new ObjectMapper();
  private final Relay relay = new Relay();
  private final Heartbeats heartbeats;
  private Plan plan = Plan.NONE;
  private long leaseEndMs;
  private long restEndMs;
  private boolean reachable = true;

  public MasterLink(Heartbeats heartbeats) {
    this.heartbeats = heartbeats;
  }

  /** `finalState` is empty while the job runs. */
  public Plan exchange(String finalState, Resource largest) {
    long startMs = Time.monotonicNow();
    if (startMs >= restEndMs || !finalState.isEmpty()) {
      try {
        JsonNode answer = post(heartbeats.next(finalState, null));
        if (answer.has("descriptionWanted")) {
          answer = post(heartbeats.next(finalState, answer.get("descriptionWanted")));
        }
        heartbeats.acknowledge();
        plan = new Plan(answer, largest);
        leaseEndMs = Time.monotonicNow() + LEASE_MS;
        if (!reachable) {
          LOG.info("The mronline master answers again");
        }
        reachable = true;
      } catch (IOException | IllegalArgumentException problem) {
        boolean slow = problem instanceof SocketTimeoutException || Time.monotonicNow() - startMs > DEADLINE_MS / 2;
        // One slow answer is a busy machine; only when the lease has run out too is the master taken for frozen.
        restEndMs = slow && Time.monotonicNow() > leaseEndMs + LEASE_MS ? Time.monotonicNow() + REST_AFTER_TIMEOUT_MS : 0;
        if (reachable) {
          LOG.warn("No plan from the mronline master ({}); until it answers, tasks get the job's own settings", problem.toString());
        }
        reachable = false;
      }
    }
    return Time.monotonicNow() <= leaseEndMs ? plan : Plan.NONE;
  }

  private JsonNode post(JsonNode heartbeat) throws IOException {
    int deadlineMs = heartbeat.path("finalState").asText().isEmpty() ? DEADLINE_MS : LAST_DEADLINE_MS;
    return mapper.readTree(relay.post("/v1/heartbeat", mapper.writeValueAsBytes(heartbeat), deadlineMs));
  }
}
