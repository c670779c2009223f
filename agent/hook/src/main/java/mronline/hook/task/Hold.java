package mronline.hook.task;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * Starts hold.sh, which stops this task near its container's limit until the container has grown. It has to be another
 * process: no thread of ours could stop a collection or a large allocation, or wake a JVM that is stopped.
 */
public final class Hold {
  private static final String SCRIPT_NAME = "mronline-hold.sh";

  /** Kept, since the script ends when its input is closed. */
  private final Process script;
  private final BufferedReader limits;
  private long limitMb;
  private long events;

  private Hold(Process script) {
    this.script = script;
    this.limits = new BufferedReader(new InputStreamReader(script.getInputStream(), StandardCharsets.US_ASCII));
  }

  /** Null where it was not asked for or cannot start. The master then hears of no limit, and restores the size. */
  public static Hold start(File limitFile, String arguments) {
    if (arguments == null) {
      return null;
    }
    try (InputStream text = Hold.class.getResourceAsStream("hold.sh")) {
      Files.copy(text, Paths.get(SCRIPT_NAME), StandardCopyOption.REPLACE_EXISTING);
      List<String> command = new ArrayList<>(Arrays.asList("/bin/bash", SCRIPT_NAME, limitFile.getPath()));
      Collections.addAll(command, arguments.split(","));
      ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
      // The job's variables could change how bash behaves.
      builder.environment().keySet().retainAll(Collections.singleton("PATH"));
      return new Hold(builder.start());
    } catch (IOException | RuntimeException failure) {
      System.err.println("mronline: this task cannot be held at its container's limit: " + failure);
      return null;
    }
  }

  /** For a JVM that goes on to other tasks. */
  public void end() {
    try {
      script.getOutputStream().close();
    } catch (IOException gone) {
      // It has ended already.
    }
  }

  /** The size below which the script keeps this task; 0 before it has said, and once it has ended. */
  long limitMb() throws IOException {
    read();
    return script.isAlive() ? limitMb : 0;
  }

  /** A count that rises whenever the task is stopped or its limit changes. */
  long events() throws IOException {
    read();
    return events;
  }

  private void read() throws IOException {
    for (; limits.ready(); events++) {
      limitMb = Long.parseLong(limits.readLine());
    }
  }
}
