package mronline.hook.mapreduce.task;

import java.io.File;
import mronline.hook.Relay;

/** The attempt that this JVM runs, and where its files are. */
final class Attempt {
  final String id;
  final boolean isMap;
  final File jobXml;
  private final File jobDirectory;

  /** The id reads attempt_CLUSTER_JOB_m_TASK_NUMBER. */
  Attempt(String id, File jobXml) {
    String[] parts = id.split("_");
    this.id = id;
    this.isMap = parts[3].equals("m");
    this.jobXml = jobXml;
    this.jobDirectory = new File(Relay.agentDirectory(), "jobs/job_" + parts[1] + "_" + parts[2]);
  }

  /** The agent's file for a configuration or an attempt of this job. */
  File taskFile(String name) {
    return new File(jobDirectory, name + ".properties");
  }
}
