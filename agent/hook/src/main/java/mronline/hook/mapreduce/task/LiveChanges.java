package mronline.hook.mapreduce.task;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import mronline.hook.Reflection;
import mronline.hook.task.JsonObject;
import mronline.hook.task.Settings;
import org.apache.hadoop.mapred.MapTask.MapOutputBuffer;
import org.apache.hadoop.mapreduce.task.reduce.MergeManager;
import org.apache.hadoop.mapreduce.task.reduce.Shuffle;
import org.apache.hadoop.util.ApplicationClassLoader;

/** Puts our collector or shuffle in place where that is safe, and hands it the changes in the attempt's file. */
final class LiveChanges {
  static final String COLLECTOR_KEY = "mapreduce.job.map.output.collector.class";
  private static final String SHUFFLE_KEY = "mapreduce.job.reduce.shuffle.consumer.plugin.class";
  private static final String SYSTEM_CLASSES_KEY = "mapreduce.job.classloader.system.classes";
  /**
   * The plug-in key refers to a variable that job.xml sets to the stock class, and a system property, which Hadoop
   * prefers, to ours. So a job that this task submits from its own configuration gets the stock class.
   */
  private static final String COLLECTOR_VARIABLE = "mronline.task.collector";
  private static final String SHUFFLE_VARIABLE = "mronline.task.shuffle";
  private static final int URGENT_FOR_MS = 30_000;

  /** Static because Hadoop makes the object. */
  private static volatile LiveTarget target;
  private static volatile String offReason = "";

  private final boolean isMap;
  private final String pluginKey;
  private final String stockClass;
  private final String variable;
  private final File file;
  private Map<String, String> handedOver = Collections.emptyMap();
  private long attachedAtMs = -1;

  LiveChanges(Attempt attempt) {
    isMap = attempt.isMap;
    pluginKey = isMap ? COLLECTOR_KEY : SHUFFLE_KEY;
    stockClass = isMap ? "org.apache.hadoop.mapred.MapTask$MapOutputBuffer" : "org.apache.hadoop.mapreduce.task.reduce.Shuffle";
    variable = isMap ? COLLECTOR_VARIABLE : SHUFFLE_VARIABLE;
    file = attempt.taskFile(attempt.id);
  }

  static void attach(LiveTarget made) {
    target = made;
  }

  /** Null until Hadoop has made our collector or shuffle. */
  static LiveTarget target() {
    return target;
  }

  /** Once Hadoop has made our object, even this JVM reads the stock class from the configuration. */
  static void hideOurClass() {
    System.clearProperty(COLLECTOR_VARIABLE);
    System.clearProperty(SHUFFLE_VARIABLE);
  }

  /** Returns what to add to job.xml: nothing, when live changes must stay off. */
  Map<String, String> install(JobXml jobXml) {
    Map<String, String> additions = new HashMap<>();
    String obstacle = obstacleIn(jobXml);
    if (obstacle != null) {
      switchOff(obstacle);
      return additions;
    }
    try {
      System.setProperty(variable, probe().getName());
      if (isolatesClasses(jobXml)) {
        // A job's class loader looks in its own jars first, and might find a second copy of us there.
        String given = jobXml.value(SYSTEM_CLASSES_KEY);
        String systemClasses = given.isEmpty() ? ApplicationClassLoader.SYSTEM_CLASSES_DEFAULT : given;
        additions.put(SYSTEM_CLASSES_KEY, "mronline.hook.," + systemClasses);
      }
      additions.put(variable, stockClass);
      additions.put(pluginKey, reference());
    } catch (ReflectiveOperationException | RuntimeException | LinkageError failure) {
      switchOffFor(failure);
    }
    return additions;
  }

  /** Takes the configuration as Hadoop loaded it. */
  void confirm(JobXml loaded) {
    if (offReason.isEmpty() && !loaded.value(pluginKey).equals(reference())) {
      switchOff(pluginKey + " is final on this node");
    }
  }

  static void switchOffFor(Throwable failure) {
    switchOff("this Hadoop's internals differ: " + failure);
  }

  static void switchOff(String reason) {
    offReason = reason;
    hideOurClass();
    ChildWrapper.LOG.info("mronline makes no changes inside this task: {}", reason);
  }

  void poll(long nowMs) {
    if (target == null) {
      return;
    }
    if (attachedAtMs < 0) {
      attachedAtMs = nowMs;
    }
    if (!file.exists()) {
      return;
    }
    try {
      // The file is a few lines, and its time stamp is too coarse to show two changes in quick succession.
      Map<String, String> wanted = Settings.read(file, Parameter::valuesIn);
      if (!wanted.equals(handedOver)) {
        handedOver = wanted;
        target.change(wanted);
      }
    } catch (IOException unusable) {
      if (handedOver != null) {
        ChildWrapper.LOG.info("mronline passes over {}: {}", file, unusable.getMessage());
      }
      handedOver = null;
    }
  }

  boolean isUrgent(long nowMs) {
    return attachedAtMs >= 0 && nowMs - attachedAtMs < URGENT_FOR_MS && target.isUrgent();
  }

  void describe(JsonObject report, Map<String, String> inForce) {
    report.put("liveChangesOffReason", offReason);
    if (target != null) {
      target.describe(report, inForce);
    }
  }

  private String obstacleIn(JobXml jobXml) {
    if (isMap && jobXml.value("mapreduce.job.reduces").equals("0")) {
      return "a job without reducers has no sort buffer";
    }
    if (!jobXml.value(pluginKey).equals(stockClass)) {
      return "the job chose its own " + pluginKey;
    }
    if (jobXml.isFinal(pluginKey)) {
      return pluginKey + " is final";
    }
    if (isolatesClasses(jobXml) && jobXml.isFinal(SYSTEM_CLASSES_KEY)) {
      return SYSTEM_CLASSES_KEY + " is final";
    }
    if (!isMap && jobXml.value("mapreduce.reduce.merge.memtomem.enabled").equalsIgnoreCase("true")) {
      return "the job merges from memory to memory";
    }
    return null;
  }

  /** Returns our class, having checked that Hadoop's is as we expect. */
  private Class<?> probe() throws ReflectiveOperationException {
    if (isMap) {
      new SortBufferFields();
      for (String name : new String[] {"init", "collect", "flush"}) {
        Reflection.requireOverride(MapOutputBuffer.class, LiveCollector.class, name);
      }
      return LiveCollector.class;
    }
    new MergerFields();
    Reflection.requireOverride(Shuffle.class, LiveShuffle.class, "createMergeManager");
    for (Method method : MergeManager.class.getMethods()) {
      Reflection.requireOverride(MergeManager.class, LiveMerger.class, method.getName());
    }
    return LiveShuffle.class;
  }

  private String reference() {
    return "${" + variable + "}";
  }

  private static boolean isolatesClasses(JobXml jobXml) {
    return jobXml.value("mapreduce.job.classloader").equalsIgnoreCase("true");
  }
}
