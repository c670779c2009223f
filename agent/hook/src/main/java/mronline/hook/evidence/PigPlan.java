package mronline.hook.evidence;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectStreamConstants;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.InflaterInputStream;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.OutputCommitter;

/** What one stage of a Pig job names. Pig keeps its plans in the configuration: serialised, deflated, and in Base64. */
final class PigPlan {
  /** Pig 0.18 renamed pig.inputs to pig.loads. */
  private static final List<String> MAP_KEYS = Arrays.asList("pig.inputs", "pig.loads", "pig.mapPlan", "pig.combinePlan", "pig.combine.package");
  private static final List<String> REDUCE_KEYS = Arrays.asList("pig.reducePlan", "pig.reduce.package", "pig.combinePlan", "pig.combine.package");

  private static final String STORER = "org/apache/pig/StoreFuncInterface";
  private static final String STORE_OPERATOR = "org/apache/pig/backend/hadoop/executionengine/physicalLayer/relationalOperators/POStore";
  private static final String COMMITTER = "org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigOutputCommitter";
  private static final int MOST_PLAN_BYTES = 8 << 20;
  /** A tag and a length. */
  private static final int STRING_HEADER_BYTES = 3;
  /** Any two printable characters read as a length of at least this. */
  private static final int LEAST_DOUBTFUL_LENGTH = 0x2000;

  /** Every class that the stage names, its storers included. */
  final Set<String> names = new LinkedHashSet<>();
  final Set<String> storers = new LinkedHashSet<>();
  /** Whether the stage stores anything, even through a storer that could not be found. */
  final boolean stores;

  private final JobConf conf;
  private final JobClasses classes;
  private final Signs signs;
  /** A script may leave out any of these packages. */
  private final List<String> imports = new ArrayList<>(Collections.singleton(""));

  PigPlan(JobConf conf, Stage stage, JobClasses classes, Signs signs) {
    this.conf = conf;
    this.classes = classes;
    this.signs = signs;
    for (String text : stringsOf("udf.import.list", true)) {
      if (text.endsWith(".")) {
        imports.add(ClassNames.internal(text));
      }
    }
    for (String key : stage == Stage.MAP ? MAP_KEYS : REDUCE_KEYS) {
      names.addAll(classesOf(key, false));
    }
    Set<String> ofStores = classesOf("pig." + stage.word + ".stores", true);
    ofStores.stream().filter(name -> classes.ancestryOf(name).contains(STORER)).forEach(storers::add);
    names.addAll(ofStores);
    stores = ofStores.contains(STORE_OPERATOR);
  }

  /** Pig's committer hands its work to one for each store. Any other, or one that is not as expected, stands for itself. */
  static List<OutputCommitter> committersOf(Stage stage, OutputCommitter committer) {
    if (committer == null || !committer.getClass().getName().equals(COMMITTER)) {
      return Collections.singletonList(committer);
    }
    try {
      Field pairs = committer.getClass().getDeclaredField(stage.word + "OutputCommitters");
      pairs.setAccessible(true);
      List<OutputCommitter> committers = new ArrayList<>();
      for (Object pair : (List<?>) pairs.get(committer)) {
        committers.add((OutputCommitter) pair.getClass().getField("first").get(pair));
      }
      return committers;
    } catch (ReflectiveOperationException | RuntimeException unexpected) {
      return Collections.singletonList(committer);
    }
  }

  private Set<String> classesOf(String key, boolean required) {
    Set<String> strings = stringsOf(key, required);
    // A skewed join carries a copy of all settings, some of which list classes that the script does not use.
    if (strings.contains("org.apache.pig.impl.PigContext")) {
      for (Map.Entry<String, String> setting : conf) {
        strings.remove(setting.getKey());
        strings.remove(setting.getValue());
      }
    }
    Set<String> found = new LinkedHashSet<>();
    for (String text : strings) {
      for (String word : ClassNames.in(text)) {
        String name = resolve(word);
        if (name != null) {
          found.add(name);
        } else if (word.length() == text.length() && ClassNames.isConventional(word)) {
          // Without the name, which may as well be a literal of the script.
          signs.add(Sign.UNREADABLE_PLAN);
        }
      }
    }
    return found;
  }

  private String resolve(String word) {
    for (String prefix : imports) {
      if (classes.has(prefix + word)) {
        return prefix + word;
      }
    }
    return null;
  }

  private Set<String> stringsOf(String key, boolean required) {
    String packed = conf.getRaw(key);
    if (packed == null && !required) {
      return Collections.emptySet();
    }
    try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(Base64.getMimeDecoder().decode(packed == null ? "" : packed)))) {
      return stringsIn(JobClasses.readAll(in, MOST_PLAN_BYTES));
    } catch (IOException | IllegalArgumentException unreadable) {
      signs.add(Sign.UNREADABLE_PLAN);
      return Collections.emptySet();
    }
  }

  /** Tries every place that looks like the start of a string or a class's name. Some are not, and none is missed. */
  private static Set<String> stringsIn(byte[] bytes) throws IOException {
    ByteBuffer numbers = ByteBuffer.wrap(bytes);
    if (bytes.length < Short.BYTES || numbers.getShort(0) != ObjectStreamConstants.STREAM_MAGIC) {
      throw new IOException("it is not Java's serialised form");
    }
    Set<String> strings = new LinkedHashSet<>();
    for (int at = 0; at + STRING_HEADER_BYTES < bytes.length; at++) {
      if (bytes[at] == ObjectStreamConstants.TC_STRING || bytes[at] == ObjectStreamConstants.TC_CLASSDESC) {
        int start = at + STRING_HEADER_BYTES;
        int length = numbers.getChar(at + 1);
        if (start + length <= bytes.length && (length < LEAST_DOUBTFUL_LENGTH || startsWithCall(bytes, start))) {
          strings.add(new String(bytes, start, Math.min(length, LEAST_DOUBTFUL_LENGTH), StandardCharsets.UTF_8));
        }
      }
    }
    return strings;
  }

  /** As a loader with long arguments does, where it is itself the argument of Pig's sampler. */
  private static boolean startsWithCall(byte[] bytes, int start) {
    int end = start;
    while (end - start < ClassNames.LONGEST_NAME && ClassNames.isNameCharacter(bytes[end])) {
      end++;
    }
    return bytes[end] == '(' && bytes[end + 1] == '\'';
  }
}
