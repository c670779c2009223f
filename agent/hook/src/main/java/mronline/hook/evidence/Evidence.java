package mronline.hook.evidence;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.v2.util.MRApps;
import org.apache.hadoop.util.Time;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What speaks for and against running a job's tasks twice; see evidence.proto. */
public final class Evidence {
  private static final Logger LOG = LoggerFactory.getLogger(Evidence.class);
  /** A restarted master asks again. It gets the same answer, and holds up no heartbeat for it. */
  private static final Map<JobConf, ObjectNode> KNOWN = new WeakHashMap<>();

  private Evidence() {}

  /** Fills in an Evidence message. It never throws: a message left empty means that no task may run twice. */
  public static synchronized void write(ObjectNode json, JobConf conf, OutputCommitter committer) {
    if (!KNOWN.containsKey(conf)) {
      KNOWN.put(conf, examine(conf, committer));
    }
    json.setAll(KNOWN.get(conf).deepCopy());
  }

  private static ObjectNode examine(JobConf conf, OutputCommitter committer) {
    long startMs = Time.monotonicNow();
    try {
      // With mapreduce.job.classloader, Hadoop gives the configuration that loader only after the job's first ask.
      ClassLoader separate = MRApps.createJobClassLoader(conf);
      ClassLoader loader = separate == null ? conf.getClassLoader() : separate;
      Budget budget = new Budget(Budget.MOST_CLASSES, Budget.MOST_MS);
      ObjectNode json = new Examination(conf, committer, loader, new File("."), budget).run();
      LOG.info("mronline read the job in {} ms: {}", Time.monotonicNow() - startMs, json);
      return json;
    } catch (IOException | RuntimeException | LinkageError | StackOverflowError | OutOfMemoryError problem) {
      LOG.warn("mronline could not read the job, so it takes it that no task may run twice", problem);
      return JsonNodeFactory.instance.objectNode();
    }
  }
}
