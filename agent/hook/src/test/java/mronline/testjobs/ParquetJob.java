package mronline.testjobs;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.SplittableRandom;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.OutputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.LazyOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Maps that write rows of random letters as Parquet. Each deals its rows among workload.writers files, all open at once,
 * through MultipleOutputs. It takes an output path, and {@link Workload}'s options maps, records and value.bytes.
 * Parquet's jars must be on the class path; it is called by reflection so that the hook's build need not fetch them.
 */
public final class ParquetJob extends Configured implements Tool {
  private static final String SCHEMA = "message row { required binary text (UTF8); }";

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new ParquetJob(), args));
  }

  @Override
  public int run(String[] args) throws Exception {
    getConf().set("parquet.example.schema", SCHEMA);
    Job job = Job.getInstance(getConf(), "parquet");
    job.setJarByClass(ParquetJob.class);
    job.setInputFormatClass(CountingInput.class);
    job.setMapperClass(Deal.class);
    job.setNumReduceTasks(0);
    Class<?> format = Class.forName("org.apache.parquet.hadoop.example.ExampleOutputFormat");
    LazyOutputFormat.setOutputFormatClass(job, format.asSubclass(OutputFormat.class));
    FileOutputFormat.setOutputPath(job, new Path(args[0]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  static final class Deal extends Mapper<LongWritable, NullWritable, Void, Object> {
    @Override
    public void run(Context context) throws IOException, InterruptedException {
      Configuration conf = context.getConfiguration();
      int writers = conf.getInt("workload.writers", 1);
      char[] letters = new char[conf.getInt("workload.value.bytes", 100)];
      SplittableRandom random = new SplittableRandom(context.getTaskAttemptID().getTaskID().getId());
      MultipleOutputs<Void, Object> files = new MultipleOutputs<>(context);
      try {
        Method parse = Class.forName("org.apache.parquet.schema.MessageTypeParser").getMethod("parseMessageType", String.class);
        Object schema = parse.invoke(null, SCHEMA);
        Class<?> rowType = Class.forName("org.apache.parquet.example.data.simple.SimpleGroup");
        Constructor<?> newRow = rowType.getConstructor(Class.forName("org.apache.parquet.schema.GroupType"));
        Method append = rowType.getMethod("append", String.class, String.class);
        while (context.nextKeyValue()) {
          for (int at = 0; at < letters.length; at++) {
            letters[at] = (char) ('a' + random.nextInt(26));
          }
          Object row = append.invoke(newRow.newInstance(schema), "text", new String(letters));
          files.write((Void) null, row, "writer" + context.getCurrentKey().get() % writers);
        }
      } catch (ReflectiveOperationException failure) {
        throw new IOException(failure);
      }
      files.close();
    }
  }
}
