package mronline.hook.evidence;

import static mronline.hook.evidence.ExaminedJob.none;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumSet;
import mronline.testjobs.Bigram;
import mronline.testjobs.InvertedIndex;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class CodeWalkTest {
  private static final String SAMPLES = Samples.class.getName() + "$";

  private ExaminedJob job;

  @BeforeEach
  void createJob(@TempDir Path folder) throws IOException {
    job = new ExaminedJob(folder);
  }

  @ParameterizedTest
  @CsvSource({
    "MULTIPLE_OUTPUTS, Splits",
    "CHANGES_FILES, CreatesFile DeletesLocally MakesFolder WritesSequence OpensFormat Appends Prints WritesWithNio Updates",
    "STARTS_PROGRAM, Starts Executes UsesShell",
    "CONNECTS, OpensSocket Fetches Queries LooksUp UsesHttpClient",
    "SUBMITS_JOB, Submits RunsTool",
    "NATIVE_CODE, IsNative LoadsLibrary",
    "SCRIPT_ENGINE, Scripts",
    "LOADS_CODE, Deserialises FindsService",
    "READS_HEAP_SIZE, AsksRuntime AsksBean"
  })
  void findsEachSign(Sign sign, String mappers) {
    for (String mapper : mappers.split(" ")) {
      assertEquals(EnumSet.of(sign), job.mapper(SAMPLES + mapper).mapSigns(), mapper);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"Lambda", "Reference", "Interface", "DefaultMethod", "Callback", "Initialiser", "ClassConstant", "Name", "Value", "Inheritance"})
  void followsCodeThatIsReachedBy(String way) {
    assertEquals(EnumSet.of(Sign.CHANGES_FILES), job.mapper(SAMPLES + "By" + way).mapSigns());
  }

  @ParameterizedTest
  @ValueSource(strings = {"Reads", "ReadsAtRandom", "PrintsToConsole", "Reflects", "ParsesJson"})
  void findsNothingInHarmlessCalls(String mapper) {
    assertEquals(none(), job.mapper(SAMPLES + mapper).mapSigns());
  }

  @ParameterizedTest
  @ValueSource(strings = {"UsesOtherMethod", "UsesOtherSink", "ListsAName", "OwnDriver", "BusyDriver$Logs"})
  void leavesOutCodeThatNoTaskReaches(String mapper) {
    assertEquals(none(), job.mapper(SAMPLES + mapper).mapSigns());
  }

  @Test
  void leavesOutThePlanningOfSplits() {
    assertEquals(none(), job.set("mapreduce.job.inputformat.class", Samples.PlansSplits.class).mapSigns());
  }

  @Test
  void findsNothingInOrdinaryJobs() {
    job.mapper(Bigram.Pairs.class).set("mapreduce.job.combine.class", IntSumReducer.class);
    assertEquals(none(), job.mapSigns());
    job.mapper(InvertedIndex.Postings.class).set("mapreduce.job.reduce.class", InvertedIndex.PageLists.class);
    assertEquals(none(), job.mapSigns());
    assertEquals(none(), job.reduceSigns());
  }

  @Test
  void namesTheClassWithTheSignAndTheOneThatLedThere() {
    JsonNode sign = job.mapper(Samples.ByInterface.class).evidence().at("/maps/signs/0");
    assertEquals(SAMPLES + "FileSink", sign.get("className").asText());
    assertEquals(SAMPLES + "ByInterface", sign.get("rootClassName").asText());
  }

  @Test
  void runsNoCodeOfTheJob() {
    assertEquals(none(), job.mapper(SAMPLES + "Announces").mapSigns());
    assertNull(System.getProperty("mronline.sample.initialised"));
  }

  @Test
  void readsAUsersClassInHadoopsPackage() throws IOException {
    job.addStandIn("user", "org.apache.hadoop.mapreduce.Intruder", SAMPLES + "Appends");
    assertEquals(EnumSet.of(Sign.CHANGES_FILES), job.mapper("org.apache.hadoop.mapreduce.Intruder").mapSigns());
  }

  @Test
  void namesAClassThatTheCodeNeedsAndLacks() throws IOException {
    job.addStandIn("user", "com.acme.Child", "com.acme.Parent");
    JsonNode maps = job.mapper("com.acme.Child").evidence().get("maps");
    assertEquals(EnumSet.of(Sign.UNREADABLE_CLASS), ExaminedJob.signsIn(maps));
    assertEquals("com.acme.Parent", maps.at("/signs/0/className").asText());
  }

  @Test
  void stopsAtItsBudgetOfClasses() {
    job.mostClasses = 50;
    assertEquals(EnumSet.of(Sign.TOO_MUCH_CODE), job.mapper(Samples.ParsesJson.class).mapSigns());
    assertEquals(none(), job.reduceSigns());
  }

  @Test
  void stopsAtItsBudgetOfTime() {
    job.mostMs = 0;
    assertEquals(EnumSet.of(Sign.TOO_MUCH_CODE), job.mapper(Samples.Reads.class).mapSigns());
    assertEquals(EnumSet.of(Sign.TOO_MUCH_CODE), job.reduceSigns());
  }
}
