package mronline.hook.task;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;

/**
 * A class-data archive for one job on one node, which spares its tasks the finding, parsing and verifying of Hadoop's
 * classes. The node's first task lists what it loads, and its container writes the archive once the task has ended.
 * It lies in the application's own folder, guarded like the job's other files, and YARN removes it.
 */
public final class ClassArchive {
  /** For the end of a task's command. Whatever becomes of the archive, the exit code stays the task's. */
  public static final String AFTER_TASK = " && { test ! -f mronline-archive.sh || . ./mronline-archive.sh; true; }";

  private static final String SCRIPT_NAME = "mronline-archive.sh";
  private static final String FOLDER_PROPERTY = "mronline.archive.folder";
  private static final String GIVEN_PROPERTY = "mronline.archive.given";
  private static final Pattern OWN_SHARING_FLAG = Pattern.compile("-Xshare|-XX:\\S*(Archive|ClassList|SharedSpaces)");
  private static final Pattern PLAIN_WORD = Pattern.compile("[\\w./+@:*=-]+");
  /** Linux takes 128 KB in one argument, and a task's whole command is one. */
  private static final int MOST_CLASS_PATH_CHARS = 80_000;
  private static final int LEAST_JAVA_VERSION = 17;
  /** 1.8 for Java 8, and a whole number since. */
  private static final double JAVA_VERSION = Double.parseDouble(System.getProperty("java.specification.version"));
  /** The writer's share of the time after which Hadoop kills a finished task's container: by default 10 s of 60. */
  private static final double WRITING_SHARE = 1.0 / 6;

  private ClassArchive() {}

  /** Asked in the ApplicationMaster, whose Java is taken to be the tasks' too. */
  public static boolean suits(String command) {
    return JAVA_VERSION >= LEAST_JAVA_VERSION && !OWN_SHARING_FLAG.matcher(command).find();
  }

  /** Shell words for a JVM's options. The launch that makes the folder is the one that lists its classes. */
  public static String listingOptions(Map<String, String> environment) {
    String folder = folderOf(environment);
    return String.format(
        "$(mkdir %1$s 2>/dev/null && echo -XX:DumpLoadedClassList=%1$s/classes -D%2$s=%1$s)", folder, FOLDER_PROPERTY);
  }

  /** The same, for using the archive if it is there by then. */
  public static String usingOptions(Map<String, String> environment) {
    return String.format(
        "$(test -f %1$s/jars && echo -XX:SharedArchiveFile=%1$s/archive -D%2$s=true -cp $(cat %1$s/jars):$CLASSPATH)",
        folderOf(environment), GIVEN_PROPERTY);
  }

  /** Stages can have different class paths and Javas. */
  private static String folderOf(Map<String, String> environment) {
    return "${LOCAL_DIRS%%,*}/mronline-classes-" + Integer.toHexString(environment.hashCode());
  }

  /** The JVM starts without an archive that does not match its jars. */
  static boolean isInUse() {
    return Boolean.getBoolean(GIVEN_PROPERTY) && System.getProperty("java.vm.info", "").contains("sharing");
  }

  /** In the task that listed its classes, leaves the commands that write the archive. Call it once the task has ended. */
  public static void prepare(Callable<Long> exitTimeoutMs) {
    String folder = System.getProperty(FOLDER_PROPERTY);
    if (folder == null || JAVA_VERSION < LEAST_JAVA_VERSION) {
      return;
    }
    try {
      Path container = Paths.get(System.getenv("PWD"));
      String[] classPath = System.getProperty("java.class.path").split(File.pathSeparator);
      // Each line starts with a class's name.
      List<String> loaded = Files.readAllLines(Paths.get(folder, "classes"), StandardCharsets.ISO_8859_1);
      loaded.replaceAll(line -> line.split(" ")[0] + ".class");
      String jars = String.join(File.pathSeparator, LeadingJars.of(Arrays.asList(classPath), container, loaded));
      String java = Paths.get(System.getProperty("java.home"), "bin", "java").toString();
      String words = java + folder + jars + System.getenv("CLASSPATH");
      if (!jars.isEmpty() && words.length() <= MOST_CLASS_PATH_CHARS && PLAIN_WORD.matcher(words).matches()) {
        write(Paths.get(folder, "jars.new"), jars);
        write(container.resolve(SCRIPT_NAME), script(java, folder, jars, exitTimeoutMs.call()));
      }
    } catch (Exception | OutOfMemoryError failure) {
      System.err.println("mronline: no class archive is made on this node: " + failure);
    }
  }

  /**
   * It takes about 245 MB, so it fits a small container. Tasks look for `jars`, which appears once the archive is whole.
   * With --foreground the writer stays in the container's process group, which is what YARN signals.
   */
  static String script(String java, String folder, String jars, long exitTimeoutMs) {
    // To `timeout`, 0 means never.
    double limitSeconds = Math.max(0.1, WRITING_SHARE * exitTimeoutMs / 1000);
    return String.format(
        Locale.ROOT,
        "timeout --foreground --signal=KILL %4$.1f %1$s -Xshare:dump -Xmx128m -Xms16m -Xmn4m -XX:+UseSerialGC"
            + " -XX:SharedClassListFile=%2$s/classes -XX:SharedArchiveFile=%2$s/archive -cp %3$s >%2$s/log 2>&1"
            + " && mv %2$s/jars.new %2$s/jars\n",
        java, folder, jars, limitSeconds);
  }

  private static void write(Path file, String text) throws IOException {
    Files.write(file, text.getBytes(StandardCharsets.UTF_8));
  }
}
