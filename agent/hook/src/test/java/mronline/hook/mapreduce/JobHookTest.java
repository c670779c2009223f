package mronline.hook.mapreduce;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import mronline.hook.yarn.StandInAgent;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.junit.jupiter.api.Test;

class JobHookTest {
  @Test
  void aRecoveredMapThatRunsAgainDoesNotUseUpTheJobsRunningLimit() throws Exception {
    JobConf conf = new JobConf();
    conf.setInt(MRJobConfig.JOB_RUNNING_MAP_LIMIT, 1);
    String policy = "{'leaseMs': 60000, 'wrapsTasks': true, 'stages': [{'stageId': 'map', 'slots': [{}]}]}";
    StandInAgent agent = new StandInAgent(policy, false);
    try (SimulatedJob job = new SimulatedJob(3, conf)) {
      for (int beat = 0; beat < 3000 && !job.followsPolicy(); beat++) {
        Thread.sleep(10);
        job.heartbeat();
      }
      job.addLostMap();
      for (int beat = 0; beat < 60; beat++) {
        // The later ones come once the lost map has run.
        job.addMaps(beat % 20 == 0 ? 1 : 0);
        job.heartbeat();
        job.endOldest(1);
      }
      assertTrue(job.followsPolicy());
      assertEquals(0, job.waiting());
    } finally {
      agent.close();
    }
  }
}
