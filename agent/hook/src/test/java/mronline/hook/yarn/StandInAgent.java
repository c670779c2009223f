package mronline.hook.yarn;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;

/** An agent and its master on loopback. Each report brings the same policy with a new lease. Closed, it is gone. */
public final class StandInAgent implements AutoCloseable {
  /** Those of jobs' last reports. An earlier test's job may still be trying to send its own. */
  final Set<String> finalStates = ConcurrentHashMap.newKeySet();

  private final ObjectMapper mapper = new ObjectMapper();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
  /** Set by the pom. Never the default folder, which could be a real agent's. */
  private final Path portFile = Paths.get(System.getenv("MRONLINE_AGENT_DIR"), "relay.port");

  private final ObjectNode policy;
  private boolean wantsDescription;
  private boolean frozen;
  private long heardSequence;

  /** The policy is JSON with single quotes. */
  public StandInAgent(String policy, boolean wantsDescription) throws IOException {
    this.policy = (ObjectNode) mapper.readTree(policy.replace('\'', '"'));
    this.wantsDescription = wantsDescription;
    server.createContext("/", this::serve);
    server.setExecutor(threads);
    server.start();
    Files.createDirectories(portFile.getParent());
    Files.write(portFile, Integer.toString(server.getAddress().getPort()).getBytes(StandardCharsets.US_ASCII));
  }

  static void await(BooleanSupplier condition) throws InterruptedException {
    for (int tries = 0; !condition.getAsBoolean(); tries++) {
      if (tries == 3000) {
        throw new AssertionError("It has not happened in 30 s");
      }
      Thread.sleep(10);
    }
  }

  /** Frozen, it keeps its connections and answers nothing. */
  public synchronized void setFrozen(boolean isFrozen) {
    frozen = isFrozen;
    notifyAll();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try {
      JsonNode question = mapper.readTree(exchange.getRequestBody());
      byte[] answer = mapper.writeValueAsBytes(question.has("sequence") ? receipt(question) : policyAfter(question.get("version").asLong()));
      exchange.sendResponseHeaders(200, answer.length);
      exchange.getResponseBody().write(answer);
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    } finally {
      exchange.close();
    }
  }

  private synchronized JsonNode receipt(JsonNode next) throws InterruptedException {
    while (frozen) {
      wait();
    }
    ObjectNode receipt = mapper.createObjectNode();
    if (!next.get("finalState").asText().isEmpty()) {
      finalStates.add(next.get("finalState").asText());
      return receipt;
    }
    wantsDescription &= !next.has("description");
    if (wantsDescription) {
      receipt.putObject("descriptionWanted");
    } else {
      heardSequence = Math.max(heardSequence, next.get("sequence").asLong());
      notifyAll();
    }
    return receipt;
  }

  private synchronized JsonNode policyAfter(long version) throws InterruptedException {
    while (frozen || heardSequence <= version) {
      wait();
    }
    return policy.deepCopy().put("version", heardSequence).put("heardSequence", heardSequence);
  }

  @Override
  public void close() throws IOException {
    Files.deleteIfExists(portFile);
    threads.shutdownNow();
    server.stop(0);
  }
}
