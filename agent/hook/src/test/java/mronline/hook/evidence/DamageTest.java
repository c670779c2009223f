package mronline.hook.evidence;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Whatever a job brings, reading it ends and throws nothing. These go round Evidence, which would hide an exception. */
@Timeout(60)
final class DamageTest {
  private static final int TRIALS = Integer.getInteger("trials", 300);

  private final Random random = new Random(1);
  private Path folder;
  private ExaminedJob job;

  @BeforeEach
  void createJob(@TempDir Path given) throws IOException {
    folder = given;
    job = new ExaminedJob(folder);
    job.set("mapreduce.job.reduces", 0);
  }

  /** Cut short, or with a few bytes changed. Extreme bytes make the huge lengths and counts that parsers trip on. */
  private byte[] damaged(byte[] whole) {
    if (random.nextInt(10) == 0) {
      return Arrays.copyOf(whole, random.nextInt(whole.length));
    }
    byte[] bytes = whole.clone();
    for (int changes = 1 + random.nextInt(4); changes > 0; changes--) {
      int[] choices = {0, 0x7f, 0xff, random.nextInt(256)};
      bytes[random.nextInt(bytes.length)] = (byte) choices[random.nextInt(choices.length)];
    }
    return bytes;
  }

  private Set<Sign> signs() throws IOException {
    return ExaminedJob.signsIn(job.evidenceOf(job.conf).get("maps"));
  }

  /** Under a name of the same length that only the job's folder has. */
  private static byte[] renamedFileOf(Class<?> type) throws IOException {
    try (InputStream in = type.getResourceAsStream("/" + ClassNames.internal(type.getName()) + ".class")) {
      String text = new String(JobClasses.readAll(in, 1 << 20), "ISO-8859-1");
      return text.replace(ClassNames.internal(type.getName()), ClassNames.internal(renamed(type))).getBytes("ISO-8859-1");
    }
  }

  private static String renamed(Class<?> type) {
    return type.getName().replace("mronline", "damaging");
  }

  @Test
  void damagedClassFiles() throws IOException {
    Set<Sign> seen = ExaminedJob.none();
    Class<?>[] samples = {Samples.ByLambda.class, Samples.OwnDriver.class, OutputTest.AtWorkFile.class};
    for (int trial = 0; trial < TRIALS; trial++) {
      Class<?> sample = samples[trial % samples.length];
      job.addClassFile("user", renamed(sample), damaged(renamedFileOf(sample)));
      job.mapper(renamed(sample)).set("mapreduce.job.outputformat.class", renamed(sample));
      seen.addAll(signs());
    }
    assertTrue(seen.containsAll(EnumSet.of(Sign.UNREADABLE_CLASS, Sign.CHANGES_FILES)), seen.toString());
  }

  @Test
  void classesThatExtendEachOther() throws IOException {
    job.addStandIn("user", "a.First", "a.Second");
    job.addStandIn("user", "a.Second", "a.First", "a/Missing");
    job.mapper("a.First");
    assertEquals(EnumSet.of(Sign.UNREADABLE_CLASS), signs());
  }

  @Test
  void aClassFileOfAFutureJava() throws IOException {
    byte[] bytes = renamedFileOf(Samples.Appends.class);
    bytes[7] = 120;
    job.addClassFile("user", renamed(Samples.Appends.class), bytes);
    job.mapper(renamed(Samples.Appends.class));
    assertEquals(EnumSet.of(Sign.CHANGES_FILES), signs());
  }

  @Test
  void damagedHivePlans() throws IOException {
    Plans.makeHive(job);
    byte[] plan = Plans.kryo(60, Plans.HIVE_DESCRIPTION, Plans.HIVE + "exec.ScriptOperator", Plans.PIG_STORE, "a.b");
    Set<Sign> seen = ExaminedJob.none();
    for (int trial = 0; trial < TRIALS; trial++) {
      Files.write(folder.resolve("map.xml"), damaged(plan));
      job.set("hive.rpc.query.plan", trial % 2 == 0).set("/plan/map.xml", damagedText(Plans.packed(plan)));
      seen.addAll(signs());
    }
    assertEquals(EnumSet.of(Sign.UNREADABLE_PLAN, Sign.HIVE_TRANSFORM), seen);
  }

  @Test
  void damagedPigPlans() throws IOException {
    Plans.makePig(job);
    byte[] plan = Plans.serialised(Plans.PIG_STORE, "PigStorage(',')", "Samples$Evaluates");
    Set<Sign> seen = ExaminedJob.none();
    for (int trial = 0; trial < TRIALS; trial++) {
      job.set("pig.map.stores", trial % 2 == 0 ? Plans.packed(damaged(plan)) : damagedText(Plans.packed(plan)));
      seen.addAll(signs());
    }
    assertEquals(EnumSet.of(Sign.UNREADABLE_PLAN, Sign.CHANGES_FILES), seen);
  }

  private String damagedText(String text) throws IOException {
    return new String(damaged(text.getBytes("ISO-8859-1")), "ISO-8859-1");
  }
}
