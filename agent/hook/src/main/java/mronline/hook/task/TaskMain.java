package mronline.hook.task;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands in YarnChild's place on a task's command line: lays the attempt's settings over job.xml, starts watching, and
 * hands over to YarnChild with the same arguments.
 */
public final class TaskMain {
  /** The settings could not be applied. No user code has run. */
  public static final int OVERLAY_FAILED_EXIT_CODE = 86;
  /** The task spent nearly all its time collecting garbage. */
  public static final int GC_THRASHING_EXIT_CODE = 87;

  static final Logger LOG = LoggerFactory.getLogger(TaskMain.class);

  private TaskMain() {}

  public static void main(String[] args) throws Throwable {
    Attempt attempt = new Attempt(args[2], new File("job.xml"));
    Hold hold = Hold.start(attempt);
    String configurationId = System.getProperty("mronline.configuration");
    LiveChanges live = Boolean.getBoolean("mronline.live") ? new LiveChanges(attempt) : null;
    String settingsSource = "";
    try {
      settingsSource = overlay(attempt, configurationId, live);
    } catch (IOException | RuntimeException failure) {
      if (configurationId != null) {
        // Its container, and perhaps its heap, were sized for other buffers than the job's own.
        System.err.println("mronline: cannot apply configuration " + configurationId + ": " + failure);
        System.exit(OVERLAY_FAILED_EXIT_CODE);
      }
      LiveChanges.switchOff("job.xml cannot be edited: " + failure);
    }

    Watcher watcher = Watcher.start(attempt, settingsSource, live, hold);
    try {
      Method main = Class.forName("org.apache.hadoop.mapred.YarnChild").getMethod("main", String[].class);
      main.setAccessible(true);
      main.invoke(null, (Object) args);
    } catch (InvocationTargetException thrown) {
      throw thrown.getCause();
    } finally {
      watcher.finish();
    }
    ClassArchive.prepare(attempt);
  }

  /** Returns where the settings came from. */
  static String overlay(Attempt attempt, String configurationId, LiveChanges live) throws IOException {
    if (configurationId == null && live == null) {
      return "";
    }
    JobXml jobXml = JobXml.read(attempt.jobXml);
    Map<String, String> values = new TreeMap<>();
    String source = "";
    if (configurationId != null) {
      Settings settings = Settings.load(attempt.taskFile(configurationId), System.getProperties());
      for (Map.Entry<String, String> setting : settings.values.entrySet()) {
        if (jobXml.isFinal(setting.getKey())) {
          LOG.info("mronline leaves {} alone: it is final", setting.getKey());
        } else {
          values.putAll(Overrides.set(jobXml, setting.getKey(), setting.getValue()));
        }
      }
      source = settings.source;
      LOG.info("mronline configuration {} (from the {}): {}", configurationId, source, settings.values.toString());
    }
    if (live != null) {
      values.putAll(live.install(jobXml));
    }
    if (!values.isEmpty()) {
      jobXml.replace(attempt.jobXml, values);
    }
    return source;
  }
}
