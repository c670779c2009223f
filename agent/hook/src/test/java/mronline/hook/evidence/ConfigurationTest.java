package mronline.hook.evidence;

import static mronline.hook.evidence.ExaminedJob.none;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.lib.chain.ChainMapper;
import org.apache.hadoop.mapreduce.lib.chain.ChainReducer;
import org.apache.hadoop.mapreduce.lib.db.DataDrivenDBInputFormat;
import org.apache.hadoop.mapreduce.lib.input.MultipleInputs;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.lib.map.MultithreadedMapper;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class ConfigurationTest {
  private static final Set<Sign> FILES = EnumSet.of(Sign.CHANGES_FILES);
  private static final Set<Sign> SPLITS = EnumSet.of(Sign.MULTIPLE_OUTPUTS);

  private ExaminedJob job;

  @BeforeEach
  void createJob(@TempDir Path folder) throws IOException {
    job = new ExaminedJob(folder);
  }

  private void assertSigns(Set<Sign> ofMaps, Set<Sign> ofReducers) {
    assertEquals(ofMaps, job.mapSigns(), "maps");
    assertEquals(ofReducers, job.reduceSigns(), "reducers");
  }

  private void setInFile(String file, String key, String value) {
    String xml = "<configuration><property><name>" + key + "</name><value>" + value + "</value></property></configuration>";
    job.conf.addResource(new ByteArrayInputStream(xml.getBytes(StandardCharsets.UTF_8)), file);
  }

  @Test
  void judgesMapsAndReducersApart() {
    job.mapper(Samples.Appends.class).set("mapreduce.job.reduce.class", Samples.SplittingReducer.class);
    assertSigns(FILES, SPLITS);
  }

  @Test
  void countsACombinerInBothStages() {
    job.set("mapreduce.job.combine.class", Samples.SplittingReducer.class);
    assertSigns(SPLITS, SPLITS);
  }

  @Test
  void leavesOutTheReducerAndCombinerOfAMapOnlyJob() {
    job.set("mapreduce.job.combine.class", Samples.SplittingReducer.class).set("mapreduce.job.reduce.class", Samples.SplittingReducer.class);
    assertEquals(none(), job.set("mapreduce.job.reduces", 0).mapSigns());
    assertFalse(job.evidence().has("reduces"));
  }

  @Test
  void findsAChainedMapperInItsOwnStage() throws IOException {
    Class<Text> text = Text.class;
    ChainMapper.addMapper(job.job, Samples.Appends.class, text, text, text, text, null);
    ChainReducer.setReducer(job.job, org.apache.hadoop.mapreduce.Reducer.class, text, text, text, text, null);
    ChainReducer.addMapper(job.job, Samples.Splits.class, text, text, text, text, null);
    assertSigns(FILES, SPLITS);
  }

  @Test
  void findsAClassInAChainedMappersOwnConfiguration() throws IOException {
    Configuration own = new Configuration(false);
    own.set("acme.sink", Samples.FileSink.class.getName());
    ChainMapper.addMapper(job.job, Samples.UsesNamedSink.class, Text.class, Text.class, Text.class, Text.class, own);
    assertSigns(FILES, none());
  }

  @Test
  void findsTheMapperOfEachInput() {
    MultipleInputs.addInputPath(job.job, new org.apache.hadoop.fs.Path("/a"), TextInputFormat.class, Samples.Reads.class);
    MultipleInputs.addInputPath(job.job, new org.apache.hadoop.fs.Path("/b"), TextInputFormat.class, Samples.Appends.class);
    assertSigns(FILES, none());
  }

  @Test
  void findsTheMapperOfManyThreads() {
    MultithreadedMapper.setMapperClass(job.mapper(MultithreadedMapper.class).job, Samples.Appends.class);
    assertSigns(FILES, none());
  }

  @Test
  void findsAClassThatAnySettingOfTheJobNames() {
    assertEquals(none(), job.mapper(Samples.UsesNamedSink.class).mapSigns());
    job.set("acme.sinks", "quiet=" + Samples.QuietSink.class.getName() + ", loud=" + Samples.FileSink.class.getName());
    assertSigns(FILES, none());
  }

  @Test
  void findsAClassWithoutAPackage() throws IOException {
    job.addStandIn("user", "closer", Samples.FileCloser.class.getName());
    job.set("acme.plugins", "none, closer");
    assertSigns(FILES, FILES);
  }

  @Test
  void leavesOutWhatTheSiteNamesAndTheJobsName() {
    setInFile("core-site.xml", "acme.plugin", Samples.FileCloser.class.getName());
    job.set("mapreduce.job.name", Samples.BusyDriver.class);
    assertSigns(none(), none());
  }

  @Test
  void knowsHadoopsOwnClassesByName() {
    job.set("mapreduce.job.inputformat.class", DataDrivenDBInputFormat.class).set("mapred.reducer.class", "org.apache.hadoop.mapred.pipes.PipesReducer");
    assertSigns(EnumSet.of(Sign.CONNECTS), EnumSet.of(Sign.PIPES));
  }

  @Test
  void countsNamedOutputsInBothStages() {
    MultipleOutputs.addNamedOutput(job.job, "errors", TextOutputFormat.class, Text.class, Text.class);
    assertSigns(SPLITS, SPLITS);
  }

  @Test
  void reportsNoValueThatIsNotAClass() {
    job.mapper("secret.Mapper").set("mapreduce.job.outputformat.class", "secret.Format").set("acme.password", "com.secret.Word");
    assertSigns(EnumSet.of(Sign.UNREADABLE_CLASS), EnumSet.of(Sign.UNREADABLE_CLASS));
    assertFalse(job.evidence().toString().contains("secret"));
  }

  @Test
  void getsPastAnEndlessVariable() {
    job.set("acme.first", "a${acme.second}").set("acme.second", "b${acme.first}");
    assertSigns(none(), none());
  }

  @ParameterizedTest
  @CsvSource({"mapreduce.map.speculative", "mapred.map.tasks.speculative.execution"})
  void seesSpeculationThatTheJobSwitchesOff(String key) {
    job.set(key, false);
    assertSigns(EnumSet.of(Sign.SPECULATION_OFF), none());
  }

  @ParameterizedTest
  @CsvSource({"mapred-site.xml, false", "file:/etc/hive/conf/hive-site.xml, false", "/home/ann/mapred-site.xml, true", "my-site.xml, true"})
  void tellsTheSitesFilesFromTheJobs(String file, boolean isJobs) {
    setInFile(file, "mapreduce.reduce.speculative", "false");
    assertSigns(none(), isJobs ? EnumSet.of(Sign.SPECULATION_OFF) : none());
  }

  @ParameterizedTest
  @CsvSource({
    "org.apache.hadoop.tools.mapred.CopyMapper, DISTCP",
    "org.apache.hadoop.tools.mapred.CopyMapperOfMine, UNSPECIFIED",
    "org.apache.sqoop.mapreduce.AvroImportMapper, SQOOP_IMPORT",
    "org.apache.sqoop.mapreduce.HBaseImportMapper, SQOOP_OTHER",
    "org.apache.sqoop.mapreduce.MySQLDumpMapper, SQOOP_OTHER",
    "org.apache.sqoop.mapreduce.postgresql.PGBulkloadExportMapper, SQOOP_EXPORT",
    "org.apache.hadoop.hive.ql.exec.mr.ExecMapper, HIVE",
    "org.apache.hadoop.hive.ql.io.merge.MergeFileMapper, HIVE_MAINTENANCE",
    "org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigMapOnly$Map, PIG"
  })
  void knowsAToolByItsMapper(String mapper, String tool) {
    assertEquals("TOOL_" + tool, job.mapper(mapper).evidence().get("tool").asText());
  }

  @Test
  void knowsAnExportByAConnectorsMapper() {
    assertEquals("TOOL_SQOOP_EXPORT", job.mapper(Samples.Reads.class).set("sqoop.mapreduce.export.table.class", "SALES").evidence().get("tool").asText());
  }

  @Test
  void givesTheSameAnswerWithoutReadingAgain() {
    ObjectNode first = JsonNodeFactory.instance.objectNode();
    Evidence.write(first, job.mapper(Samples.Appends.class).conf, null);
    JsonNode second = written(job.mapper(Samples.Reads.class));
    assertEquals(FILES, ExaminedJob.signsIn(first.get("maps")));
    assertEquals(first, second);
  }

  @Test
  void givesNoEvidenceInsteadOfThrowing() {
    assertEquals("{}", written(job.set("mapreduce.job.reduces", "several")).toString());
  }

  private static JsonNode written(ExaminedJob examined) {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    Evidence.write(json, examined.conf, null);
    return json;
  }
}
