package mronline.hook.task;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Properties;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A configuration's values, from the agent's file or else from the copy on the command line. */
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

  public static Map<String, String> load(String configurationId, File file, Parameters parameters) throws IOException {
    Map<String, String> launched = parameters.valuesIn(System.getProperties(), LAUNCH_PREFIX);
    try {
      Map<String, String> filed = read(file, parameters);
      if (filed.keySet().containsAll(launched.keySet())) {
        LOG.info("mronline configuration {} (from the file): {}", configurationId, filed.toString());
        return filed;
      }
      LOG.info("mronline passes over {}: it is incomplete", file);
    } catch (IOException unusable) {
      LOG.info("mronline passes over {}: {}", file, unusable.getMessage());
    }
    LOG.info("mronline configuration {} (from the launch): {}", configurationId, launched.toString());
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
