package mronline.hook.evidence;

import static mronline.hook.evidence.ExaminedJob.none;
import static mronline.hook.evidence.Plans.HIVE;
import static mronline.hook.evidence.Plans.HIVE_DESCRIPTION;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class HivePlanTest {
  private static final Set<Sign> UNREADABLE = EnumSet.of(Sign.UNREADABLE_PLAN);
  private static final String SPECULATION_KEY = "hive.mapred.reduce.tasks.speculative.execution";

  private Path folder;
  private ExaminedJob job;

  @BeforeEach
  void createJob(@TempDir Path given) throws IOException {
    folder = given;
    job = new ExaminedJob(folder);
    Plans.makeHive(job);
    Files.write(folder.resolve("reduce.xml"), Plans.kryo(0, HIVE_DESCRIPTION));
  }

  private Set<Sign> mapSignsWith(String text) throws IOException {
    Files.write(folder.resolve("map.xml"), Plans.kryo(0, HIVE_DESCRIPTION, "java.util.HashMap", "default.sales", text));
    return job.mapSigns();
  }

  @ParameterizedTest
  @ValueSource(strings = {"KEY.reducesinkkey0", "transactionid", "mronline.hook.evidence.Samples$Adds"})
  void findsNothingInAPlainPlan(String text) throws IOException {
    assertEquals(none(), mapSignsWith(text));
  }

  @ParameterizedTest
  @CsvSource({
    "org.apache.hadoop.hive.ql.exec.ScriptOperator, HIVE_TRANSFORM",
    "org.apache.hadoop.hive.ql.udf.generic.GenericUDFReflect, CALLS_BY_NAME",
    "storage_handler, HIVE_STORAGE_HANDLER",
    "transactional, HIVE_TRANSACTIONAL",
    "mronline.hook.evidence.Samples$Evaluates, CHANGES_FILES"
  })
  void findsASignInItsOwnStage(String text, Sign sign) throws IOException {
    assertEquals(EnumSet.of(sign), mapSignsWith(text));
    assertEquals(none(), job.reduceSigns());
  }

  @ParameterizedTest
  @ValueSource(strings = {"udf", "org.apache.hadoop.hive.ql.udf.Mine", "com.acme.warehouse.functions.with.a.rather.long.name.ForgetsEveryFile"})
  void readsAUsersFunctionWhateverItsName(String name) throws IOException {
    job.addStandIn("user", name, Samples.Evaluates.class.getName());
    assertEquals(EnumSet.of(Sign.CHANGES_FILES), mapSignsWith(name));
  }

  @ParameterizedTest
  @ValueSource(chars = {'.', '7', 'A', 'z'})
  void findsAClassWhoseNumberLooksLikePartOfItsName(char number) throws IOException {
    Files.write(folder.resolve("map.xml"), Plans.kryo(number, HIVE + "exec.ScriptOperator", HIVE_DESCRIPTION));
    assertEquals(EnumSet.of(Sign.HIVE_TRANSFORM), job.mapSigns());
  }

  @Test
  void readsAPlanInTheConfiguration() throws IOException {
    job.set("hive.rpc.query.plan", true).set("/plan/map.xml", Plans.packed(Plans.kryo(0, HIVE_DESCRIPTION, "transactional")));
    assertEquals(EnumSet.of(Sign.HIVE_TRANSACTIONAL), job.mapSigns());
    assertEquals(UNREADABLE, job.reduceSigns());
  }

  @Test
  void trustsNoPlanThatIsMissingOrInAnotherForm() throws IOException {
    assertEquals(UNREADABLE, job.mapSigns());
    Files.write(folder.resolve("map.xml"), ("<object class=\"" + HIVE_DESCRIPTION + "\"/>").getBytes(StandardCharsets.UTF_8));
    assertEquals(UNREADABLE, job.mapSigns());
    assertEquals(UNREADABLE, job.set("hive.exec.plan", "hdfs://name/another").reduceSigns());
  }

  @Test
  void keepsToItselfANameThatMayBeALiteral() throws IOException {
    assertEquals(UNREADABLE, mapSignsWith("com.acme.Secret"));
    assertFalse(job.evidence().toString().contains("Secret"));
  }

  @Test
  void leavesOutClassesThatOnlyHivesSettingsName() {
    assertEquals(none(), job.set("hive.exec.post.hooks", Samples.FileCloser.class).reduceSigns());
  }

  @Test
  void tracesTheReducersSpeculationToHivesOwnKey() {
    String xml = "<configuration><property><name>" + SPECULATION_KEY + "</name><value>false</value></property></configuration>";
    job.conf.addResource(new ByteArrayInputStream(xml.getBytes(StandardCharsets.UTF_8)), "file:/etc/hive/hive-site.xml");
    assertEquals(none(), job.set("mapreduce.reduce.speculative", false).reduceSigns());
    assertEquals(EnumSet.of(Sign.SPECULATION_OFF), job.set(SPECULATION_KEY, false).reduceSigns());
  }
}
