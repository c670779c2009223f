package mronline.hook.evidence;

import java.io.Closeable;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.PrintWriter;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.net.Socket;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import java.util.concurrent.Callable;
import javax.naming.InitialContext;
import javax.script.ScriptEngineManager;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.hadoop.util.Shell;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Jobs' classes for the tests to read. None of them is ever run. */
final class Samples {
  private Samples() {}

  /** A mapper whose one deed is in a subclass, which Hadoop reaches through two inherited calls. */
  abstract static class Deed extends Mapper<Text, Text, Text, Text> {
    Context context;
    Configuration conf;
    Path path;

    abstract Object act() throws Exception;

    @Override
    protected void map(Text key, Text value, Context given) throws IOException {
      try {
        act();
      } catch (Exception failure) {
        throw new IOException(failure);
      }
    }
  }

  // One line each, so that they read as a table.
  static class Splits extends Deed { Object act() { return new MultipleOutputs<>(context); } }
  static class CreatesFile extends Deed { Object act() throws Exception { return FileSystem.get(conf).create(path); } }
  static class DeletesLocally extends Deed { Object act() throws Exception { return FileSystem.getLocal(conf).delete(path, true); } }
  static class MakesFolder extends Deed { Object act() throws Exception { FileContext.getFileContext().mkdir(path, null, true); return 0; } }
  static class WritesSequence extends Deed { Object act() throws Exception { return SequenceFile.createWriter(conf); } }
  static class OpensFormat extends Deed { Object act() throws Exception { return new TextOutputFormat<>().getRecordWriter(context); } }
  static class Appends extends Deed { Object act() throws Exception { return new FileOutputStream("marker", true); } }
  static class Prints extends Deed { Object act() throws Exception { return new PrintWriter("report"); } }
  static class WritesWithNio extends Deed { Object act() throws Exception { return Files.write(Paths.get("a"), new byte[0]); } }
  static class Updates extends Deed { Object act() throws Exception { return new RandomAccessFile("a", "rw"); } }
  static class Starts extends Deed { Object act() throws Exception { return new ProcessBuilder("true").start(); } }
  static class Executes extends Deed { Object act() throws Exception { return Runtime.getRuntime().exec(new String[0]); } }
  static class UsesShell extends Deed { Object act() { return new Shell.ShellCommandExecutor(new String[0]); } }
  static class OpensSocket extends Deed { Object act() { return new Socket(); } }
  static class Fetches extends Deed { URL url; Object act() throws Exception { return url.openConnection(); } }
  static class Queries extends Deed { Object act() throws Exception { return DriverManager.getConnection(""); } }
  static class LooksUp extends Deed { Object act() throws Exception { return new InitialContext(); } }
  static class UsesHttpClient extends Deed { Object act() { return org.apache.http.impl.client.HttpClients.createDefault(); } }
  static class Submits extends Deed { Object act() throws Exception { return Job.getInstance().waitForCompletion(true); } }
  static class RunsTool extends Deed { Tool tool; Object act() throws Exception { return ToolRunner.run(tool, null); } }
  static class IsNative extends Deed { native Object act(); }
  static class LoadsLibrary extends Deed { Object act() { System.loadLibrary("a"); return 0; } }
  static class Scripts extends Deed { Object act() { return new ScriptEngineManager(); } }
  static class Deserialises extends Deed { ObjectInputStream in; Object act() throws Exception { return in.readObject(); } }
  static class FindsService extends Deed { Object act() { return ServiceLoader.load(Sink.class); } }
  static class AsksRuntime extends Deed { Object act() { return Runtime.getRuntime().maxMemory(); } }
  static class AsksBean extends Deed { Object act() { return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage(); } }

  static class Reads extends Deed { Object act() throws Exception { return FileSystem.get(conf).open(path); } }
  static class ReadsAtRandom extends Deed { Object act() throws Exception { return new RandomAccessFile("a", "r"); } }
  static class PrintsToConsole extends Deed { Object act() { return new PrintWriter(System.err); } }
  static class Reflects extends Deed { Object act() throws Exception { return Class.forName("java.lang.String").getMethod("trim").invoke(""); } }
  static class ParsesJson extends Deed { Object act() throws Exception { return new com.fasterxml.jackson.databind.ObjectMapper().readTree(""); } }
  static class UsesOtherMethod extends Deed { Object act() { return new FileSink().toString(); } }
  static class UsesOtherSink extends Deed { Sink sink = new QuietSink(); Object act() { return sink.take(); } }
  static class ListsAName extends Deed { Object act() { return "mronline.hook.evidence.Samples$FileCloser".length(); } }

  static class ByLambda extends Deed { Object act() { return (Callable<Object>) () -> new File("a").delete(); } }
  static class ByReference extends Deed { Object act() { return (Callable<Object>) new File("a")::delete; } }
  static class ByInterface extends Deed { Sink sink = new FileSink(); Object act() { return sink.take(); } }
  static class ByDefaultMethod extends Deed { Sink sink = () -> true; Object act() { return sink.clear(); } }
  static class ByCallback extends Deed { Object act() { return new FileCloser(); } }
  static class ByInitialiser extends Deed { Object act() { return Initialised.DELETED; } }
  static class ByClassConstant extends Deed { Object act() { return ReflectionUtils.newInstance(FileCloser.class, conf); } }
  static class ByName extends Deed { Object act() throws Exception { return Class.forName("mronline.hook.evidence.Samples$FileCloser"); } }
  static class ByValue extends Deed { FileCloser readFromInput; Object act() { return readFromInput.size(); } }
  static class ByInheritance extends Appends {}

  /** Calls whichever sink its configuration names. */
  static class UsesNamedSink extends Deed { Sink sink; Object act() { return sink.take(); } }

  interface Sink {
    boolean take();

    default boolean clear() {
      return new File("a").delete();
    }
  }

  static class QuietSink implements Sink { public boolean take() { return true; } }
  static class FileSink implements Sink { public boolean take() { return new File("a").delete(); } }
  static class FileCloser implements Closeable { int size() { return 0; } public void close() { new File("a").delete(); } }
  static class Initialised { static final boolean DELETED = new File("a").delete(); }

  static class Announces extends Mapper<Text, Text, Text, Text> {
    static {
      System.setProperty("mronline.sample.initialised", "true");
    }
  }

  static class SplittingReducer extends Reducer<Text, Text, Text, Text> {
    @Override
    protected void setup(Context context) {
      new MultipleOutputs<>(context).getClass();
    }
  }

  /** Mapper and driver in one class, as small jobs often have it. */
  static class OwnDriver extends Mapper<Text, Text, Text, Text> implements Tool {
    private Configuration conf;

    public static void main(String[] args) throws Exception {
      ToolRunner.run(new OwnDriver(), args);
    }

    @Override
    public int run(String[] args) throws Exception {
      clearOutput();
      return Job.getInstance(conf).waitForCompletion(true) ? 0 : 1;
    }

    public void clearOutput() throws IOException {
      FileSystem.get(conf).delete(new Path("/out"), true);
    }

    @Override
    public void setConf(Configuration given) {
      conf = given;
    }

    @Override
    public Configuration getConf() {
      return conf;
    }
  }

  static class BusyDriver extends Configured {
    final boolean cleared = new File("out").delete();

    static class Logs extends Deed {
      static final Logger LOG = LoggerFactory.getLogger(BusyDriver.class);

      @Override
      Object act() {
        LOG.info("a record");
        return 0;
      }
    }
  }

  static class PlansSplits extends TextInputFormat {
    @Override
    public List<InputSplit> getSplits(JobContext job) throws IOException {
      FileSystem.get(job.getConfiguration()).create(new Path("/splits")).close();
      return new ArrayList<>();
    }
  }

  /** Like a function of Hive's, whose method overrides nothing. */
  public static class Evaluates { public boolean evaluate() { return new File("a").delete(); } }
  public static class Adds { public int evaluate(int number) { return number + 1; } }
}
