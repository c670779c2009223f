package mronline.hook.mapreduce;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import mronline.hook.yarn.StandInAgent;
import org.apache.hadoop.mapred.JobConf;
import org.junit.jupiter.api.Test;

/** The time that the hook adds to a large job's heartbeat: npm run bench:heartbeat. Its name keeps it out of the tests. */
class HeartbeatBench {
  private static final double TARGET_MS = 5;
  private static final int WAITING = 100_000;
  private static final int RUNNING = 3000;
  private static final int TURNOVER = 60;
  private static final int BEATS = 400;
  private static final int PAUSE_MS = 5;
  /** The limit leaves room for the grants of two heartbeats, which are on their way. */
  private static final String POLICY = String.format(
      "{'leaseMs': 1000, 'reportIntervalMs': 20, 'wrapsTasks': true, 'stages': [{'stageId': 'map', 'atOnce': %d, 'slots': [{'configuration': %s}]}]}",
      RUNNING + TURNOVER, Fixtures.configuration(512, ""));

  private final List<String> misses = new ArrayList<>();

  @Test
  void measure() throws Exception {
    System.out.printf(
        "Time that the hook adds to a heartbeat, with %,d maps waiting. The target is %.0f ms of wall time at p99.%n"
            + "Real: the hook with its two threads and their sockets, and Hadoop's allocator and its lock.%n"
            + "Simulated, in the same JVM: the ResourceManager, whose time is left out, the launches, the maps and the agent.%n"
            + "Each row has %d heartbeats, and each job as many to warm up. They pause for %d ms, and a lease lasts 1 s.%n%n",
        WAITING, TARGET_MS, BEATS, PAUSE_MS);
    System.out.println(" hosts  agent  | wall ms: p50    p99    max | CPU ms: p50    p99 | mean: running grants asks | under a policy");
    for (int hosts : new int[] {1000, 10_000}) {
      measure(hosts);
    }
    assertEquals(Collections.emptyList(), misses, "These miss the target");
  }

  private void measure(int hosts) throws Exception {
    StandInAgent agent = new StandInAgent(POLICY, false);
    try (SimulatedJob job = new SimulatedJob(hosts, new JobConf())) {
      job.addMaps(WAITING);
      warmUp(job);
      row(job, hosts, "well");
      agent.setFrozen(true);
      row(job, hosts, "frozen");
      agent.setFrozen(false);
      for (int beat = 0; beat < BEATS && !job.followsPolicy(); beat++) {
        beat(job);
      }
      agent.close();
      row(job, hosts, "gone");
      // The hook's reporter ends only once its last report has been taken.
      agent = new StandInAgent(POLICY, false);
    } finally {
      agent.close();
    }
  }

  private static void warmUp(SimulatedJob job) throws Exception {
    for (int beat = 0; beat < BEATS; beat++) {
      beat(job);
    }
  }

  /** New maps take the place of those that start, so that as many always wait. Returns how many started. */
  private static int beat(SimulatedJob job) throws Exception {
    job.endOldest(Math.min(TURNOVER, job.running.size() - (RUNNING - TURNOVER)));
    job.mostGrantsPerCall = Math.min(TURNOVER, RUNNING - job.running.size());
    Thread.sleep(PAUSE_MS);
    job.heartbeat();
    int started = WAITING - job.waiting();
    job.addMaps(started);
    return started;
  }

  private void row(SimulatedJob job, int hosts, String agent) throws Exception {
    double[] wallMs = new double[BEATS];
    double[] cpuMs = new double[BEATS];
    long running = 0;
    long started = 0;
    long asks = 0;
    int followed = 0;
    for (int beat = 0; beat < BEATS; beat++) {
      started += beat(job);
      wallMs[beat] = job.wallNanos / 1e6;
      cpuMs[beat] = job.cpuNanos / 1e6;
      running += job.running.size();
      asks += job.sentAsks;
      followed += job.followsPolicy() ? 1 : 0;
    }
    System.out.printf(
        "%6d  %-6s | %12.2f %6.2f %6.1f | %11.2f %6.2f | %13d %6d %4d | %3d%%%n",
        hosts, agent, percentile(wallMs, 50), percentile(wallMs, 99), percentile(wallMs, 100), percentile(cpuMs, 50), percentile(cpuMs, 99),
        running / BEATS, started / BEATS, asks / BEATS, 100 * followed / BEATS);
    if (percentile(wallMs, 99) > TARGET_MS) {
      misses.add(hosts + " hosts, agent " + agent);
    } else if (agent.equals("well") && followed < 0.9 * BEATS) {
      misses.add(hosts + " hosts, where too few heartbeats followed a policy");
    }
  }

  private static double percentile(double[] values, int percent) {
    Arrays.sort(values);
    return values[(values.length * percent + 99) / 100 - 1];
  }
}
