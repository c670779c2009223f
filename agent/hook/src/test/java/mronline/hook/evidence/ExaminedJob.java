package mronline.hook.evidence;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;

/** A job for tests: new-API, with one reducer and an output folder. It lacks the default files, which are slow to parse. */
final class ExaminedJob {
  final Job job;
  final JobConf conf;
  OutputCommitter committer;
  int mostClasses = Budget.MOST_CLASSES;
  long mostMs = 60_000;
  private final Path folder;

  /** `folder` stands for the container's. Its subfolders "tool" and "user" are on the class path, as two jars would be. */
  ExaminedJob(Path folder) throws IOException {
    this.folder = folder;
    job = Job.getInstance(new JobConf(false));
    conf = (JobConf) job.getConfiguration();
    conf.setUseNewMapper(true);
    conf.setUseNewReducer(true);
    conf.set("mapreduce.output.fileoutputformat.outputdir", "/out");
  }

  ExaminedJob set(String key, Object value) {
    conf.set(key, value instanceof Class ? ((Class<?>) value).getName() : value.toString());
    return this;
  }

  ExaminedJob mapper(Object type) {
    return set("mapreduce.job.map.class", type);
  }

  /** An empty class under a name that the hook knows, since the build has neither Hive nor Pig. */
  void addStandIn(String jar, String name, String superName, String... interfaces) throws IOException {
    ClassWriter writer = new ClassWriter(0);
    writer.visit(Opcodes.V1_8, Opcodes.ACC_PUBLIC, ClassNames.internal(name), null, ClassNames.internal(superName), interfaces);
    addClassFile(jar, name, writer.toByteArray());
  }

  void addClassFile(String jar, String name, byte[] bytes) throws IOException {
    Path file = folder.resolve(jar).resolve(ClassNames.internal(name) + ".class");
    Files.createDirectories(file.getParent());
    Files.write(file, bytes);
  }

  /** Reads it from job.xml, as an ApplicationMaster does. */
  JsonNode evidence() {
    try {
      ByteArrayOutputStream xml = new ByteArrayOutputStream();
      conf.writeXml(xml);
      JobConf submitted = new JobConf(false);
      submitted.addResource(new ByteArrayInputStream(xml.toByteArray()), "job.xml");
      return evidenceOf(submitted);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  JsonNode evidenceOf(JobConf submitted) throws IOException {
    URL[] jars = {new URL(folder.toUri() + "user/"), new URL(folder.toUri() + "tool/")};
    try (URLClassLoader loader = new URLClassLoader(jars, getClass().getClassLoader())) {
      return new Examination(submitted, committer, loader, folder.toFile(), new Budget(mostClasses, mostMs)).run();
    }
  }

  Set<Sign> mapSigns() {
    return signsIn(evidence().get("maps"));
  }

  Set<Sign> reduceSigns() {
    return signsIn(evidence().get("reduces"));
  }

  static Set<Sign> signsIn(JsonNode stage) {
    Set<Sign> signs = none();
    stage.get("signs").forEach(sign -> signs.add(Sign.valueOf(sign.get("kind").asText().replace("SIGN_KIND_", ""))));
    return signs;
  }

  static List<String> texts(JsonNode array) {
    List<String> texts = new ArrayList<>();
    array.forEach(item -> texts.add(item.asText()));
    return texts;
  }

  static Set<Sign> none() {
    return EnumSet.noneOf(Sign.class);
  }
}
