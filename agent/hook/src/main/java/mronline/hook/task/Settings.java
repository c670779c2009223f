package mronline.hook.task;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Properties;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task's values: those on its command line, and the changes in the agent's file for it. */
public final class Settings {
  /** The settings could not be applied. No user code has run. */
  public static final int NOT_APPLIED_EXIT_CODE = 86;

  private static final Logger LOG = LoggerFactory.getLogger(Settings.class);
  private static final String LAUNCH_PREFIX = "mronline.set.";
  private static final int LARGEST_FILE_BYTES = 64 << 10;

  /** Picks out the engine's parameters, each of whose keys follows `prefix`. Throws for a value of the wrong kind. */
  public interface Parameters {
    Map<String, String> valuesIn(Properties properties, String prefix) throws IOException;
  }

  private Settings() {}

  public static Map<String, String> launched(String configurationId, Parameters parameters) throws IOException {
    Map<String, String> launched = parameters.valuesIn(System.getProperties(), LAUNCH_PREFIX);
    LOG.info("mronline configuration {}: {}", configurationId, launched.toString());
    return launched;
  }

  public static Map<String, String> read(File file, Parameters parameters) throws IOException {
    if (file.length() > LARGEST_FILE_BYTES) {
      throw new IOException("it is larger than " + LARGEST_FILE_BYTES + " bytes");
    }
    Properties properties = new Properties();
    try (InputStream in = new FileInputStream(file)) {
      properties.load(in);
    } catch (IllegalArgumentException badEscape) {
      throw new IOException(badEscape.getMessage(), badEscape);
    }
    return parameters.valuesIn(properties, "");
  }
}
