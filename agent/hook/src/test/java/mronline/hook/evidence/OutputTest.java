package mronline.hook.evidence;

import static java.util.Collections.singletonList;
import static mronline.hook.evidence.ExaminedJob.none;
import static mronline.hook.evidence.ExaminedJob.texts;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.EnumSet;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.db.DBOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.BindingPathOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.LazyOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.hadoop.util.Progressable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class OutputTest {
  private static final String FORMAT_KEY = "mapreduce.job.outputformat.class";

  private ExaminedJob job;

  @BeforeEach
  void createJob(@TempDir java.nio.file.Path folder) throws IOException {
    job = new ExaminedJob(folder);
  }

  private JsonNode output() {
    return job.evidence().at("/reduces/output");
  }

  @Test
  void belongsToTheLastStageOnly() {
    job.set(FORMAT_KEY, DBOutputFormat.class);
    assertFalse(job.evidence().get("maps").has("output"));
    assertEquals(none(), job.mapSigns());
    assertEquals(EnumSet.of(Sign.CONNECTS), job.reduceSigns());
    assertFalse(output().get("toFolder").asBoolean());

    job.set("mapreduce.job.reduces", 0);
    assertEquals(singletonList(DBOutputFormat.class.getName()), texts(job.evidence().at("/maps/output/formatClasses")));
  }

  @Test
  void isReadForMapsThatOpenItThroughMultipleOutputs() {
    job.set(FORMAT_KEY, DBOutputFormat.class).mapper(Samples.Splits.class);
    assertEquals(EnumSet.of(Sign.MULTIPLE_OUTPUTS, Sign.CONNECTS), job.mapSigns());
  }

  @Test
  void hasTheDefaultFormatOfItsApi() {
    assertEquals(singletonList(TextOutputFormat.class.getName()), texts(output().get("formatClasses")));
    job.conf.setUseNewReducer(false);
    assertEquals(singletonList("org.apache.hadoop.mapred.TextOutputFormat"), texts(output().get("formatClasses")));
  }

  @Test
  void needsAFolder() {
    assertTrue(output().get("toFolder").asBoolean());
    job.conf.unset(FileOutputFormat.OUTDIR);
    assertFalse(output().get("toFolder").asBoolean());
  }

  @Test
  void isWhatALazyFormatWraps() {
    LazyOutputFormat.setOutputFormatClass(job.job, SequenceFileOutputFormat.class);
    assertEquals(singletonList(SequenceFileOutputFormat.class.getName()), texts(output().get("formatClasses")));
  }

  @Test
  void namesTheExactCommitterThatDoesTheWork() throws IOException {
    TaskAttemptContext context = new TaskAttemptContextImpl(job.conf, new TaskAttemptID());
    job.committer = new BindingPathOutputCommitter(new Path("/out"), context);
    assertEquals(singletonList(FileOutputCommitter.class.getName()), texts(output().get("committerClasses")));
    job.committer = new FileOutputCommitter(new Path("/out"), context) {};
    assertEquals(singletonList(job.committer.getClass().getName()), texts(output().get("committerClasses")));
  }

  @Test
  void acceptsADirectChildThatWritesOnlyItsWorkFile() {
    assertEquals(none(), job.set(FORMAT_KEY, AtWorkFile.class).reduceSigns());
    assertTrue(output().get("formatWasRead").asBoolean());

    job.conf.setUseNewReducer(false);
    assertEquals(none(), job.set("mapred.output.format.class", OldAtWorkFile.class).reduceSigns());
    assertTrue(output().get("formatWasRead").asBoolean());
  }

  @ParameterizedTest
  @ValueSource(classes = {BuildsPath.class, GoesToParent.class, KeepsPath.class, RenamesWorkFile.class, Deletes.class, Grandchild.class})
  void seesAnyOtherFileOfAFormat(Class<?> format) {
    assertEquals(EnumSet.of(Sign.CHANGES_FILES), job.set(FORMAT_KEY, format).reduceSigns());
  }

  @ParameterizedTest
  @ValueSource(classes = {Grandchild.class, TextOutputFormat.class})
  void vouchesForNoOtherFormat(Class<?> format) {
    job.set(FORMAT_KEY, format);
    assertFalse(output().get("formatWasRead").asBoolean());
  }

  static class AtWorkFile extends FileOutputFormat<Text, Text> {
    @Override
    public RecordWriter<Text, Text> getRecordWriter(TaskAttemptContext context) throws IOException {
      Path file = getDefaultWorkFile(context, "");
      file.getFileSystem(context.getConfiguration()).create(file).close();
      return null;
    }

    @Override
    public void checkOutputSpecs(JobContext context) throws IOException {
      FileSystem.get(context.getConfiguration()).delete(getOutputPath(context), true);
    }
  }

  static class OldAtWorkFile extends org.apache.hadoop.mapred.FileOutputFormat<Text, Text> {
    @Override
    public org.apache.hadoop.mapred.RecordWriter<Text, Text> getRecordWriter(FileSystem files, JobConf conf, String name, Progressable progress)
        throws IOException {
      files.create(getTaskOutputPath(conf, name), progress).close();
      return null;
    }
  }

  static class Grandchild extends AtWorkFile {}

  static class BuildsPath extends FileOutputFormat<Text, Text> {
    @Override
    public RecordWriter<Text, Text> getRecordWriter(TaskAttemptContext context) throws IOException {
      FileSystem.get(context.getConfiguration()).create(new Path("/final", getDefaultWorkFile(context, "").getName())).close();
      return null;
    }
  }

  static class GoesToParent extends FileOutputFormat<Text, Text> {
    @Override
    public RecordWriter<Text, Text> getRecordWriter(TaskAttemptContext context) throws IOException {
      FileSystem.get(context.getConfiguration()).create(getDefaultWorkFile(context, "").getParent()).close();
      return null;
    }
  }

  static class KeepsPath extends FileOutputFormat<Text, Text> {
    private Path index;

    @Override
    public RecordWriter<Text, Text> getRecordWriter(TaskAttemptContext context) throws IOException {
      getDefaultWorkFile(context, "").getFileSystem(context.getConfiguration()).create(index).close();
      return null;
    }
  }

  static class RenamesWorkFile extends FileOutputFormat<Text, Text> {
    @Override
    public Path getDefaultWorkFile(TaskAttemptContext context, String extension) {
      return getOutputPath(context);
    }

    @Override
    public RecordWriter<Text, Text> getRecordWriter(TaskAttemptContext context) throws IOException {
      FileSystem.get(context.getConfiguration()).create(getDefaultWorkFile(context, "")).close();
      return null;
    }
  }

  static class Deletes extends FileOutputFormat<Text, Text> {
    @Override
    public RecordWriter<Text, Text> getRecordWriter(TaskAttemptContext context) throws IOException {
      FileSystem.get(context.getConfiguration()).delete(getDefaultWorkFile(context, ""), false);
      return null;
    }
  }
}
