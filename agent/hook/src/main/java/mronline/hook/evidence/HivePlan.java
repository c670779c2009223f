package mronline.hook.evidence;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.zip.InflaterInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;

/** What the plan of one stage of a Hive query names. A reducers' plan also holds the operators of the maps before it. */
final class HivePlan {
  private static final String PLAN_PACKAGE = "org/apache/hadoop/hive/ql/plan/";

  private HivePlan() {}

  /** Notes the signs among its tables' properties, and gives its classes. `folder` is the container's. */
  static Set<String> scan(JobConf conf, Stage stage, File folder, JobClasses classes, Signs signs, Budget budget) {
    Set<String> names = new LinkedHashSet<>();
    Set<String> words;
    try (InputStream in = open(conf, stage.word + ".xml", folder)) {
      words = KryoWords.of(in, budget);
    } catch (IOException | IllegalArgumentException unreadable) {
      signs.add(Sign.UNREADABLE_PLAN);
      return names;
    }
    // Tasks write to such tables in place, without Hive's rename from a folder for each attempt.
    if (words.contains("storage_handler")) {
      signs.add(Sign.HIVE_STORAGE_HANDLER);
    }
    if (words.contains("transactional") || words.contains("transactional_properties")) {
      signs.add(Sign.HIVE_TRANSACTIONAL);
    }
    boolean isPlan = false;
    for (String word : words) {
      String name = classOf(ClassNames.internal(word), classes, signs);
      if (name != null) {
        names.add(name);
        isPlan |= name.startsWith(PLAN_PACKAGE);
      }
    }
    if (!isPlan) {
      signs.add(Sign.UNREADABLE_PLAN);
    }
    return names;
  }

  /** Null for a word that names no class. */
  private static String classOf(String word, JobClasses classes, Signs signs) {
    String withoutStray = word.substring(1);
    for (String name : Arrays.asList(word, withoutStray)) {
      if (ClassNames.isPossible(name) && classes.has(name)) {
        return name;
      }
    }
    // Without the name, which may as well be a literal of the query.
    if (ClassNames.isConventional(word) || ClassNames.isConventional(withoutStray)) {
      signs.add(Sign.UNREADABLE_PLAN);
    }
    return null;
  }

  private static InputStream open(JobConf conf, String fileName, File folder) throws IOException {
    Path path = new Path(conf.get("hive.exec.plan", ""), fileName);
    if (conf.getBoolean("hive.rpc.query.plan", false)) {
      String packed = conf.getRaw(path.toUri().getPath());
      return new InflaterInputStream(new ByteArrayInputStream(Base64.getMimeDecoder().decode(packed == null ? "" : packed)));
    }
    // Hive has YARN copy the plan into every container, and reading that copy cannot wait on a NameNode.
    if (!conf.getTrimmedStringCollection(MRJobConfig.CACHE_FILES).contains(path.toUri() + "#" + fileName)) {
      throw new FileNotFoundException(fileName);
    }
    return new FileInputStream(new File(folder, fileName));
  }
}
