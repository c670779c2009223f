package mronline.testjobs;

import java.io.IOException;
import java.time.Instant;
import java.time.ZoneId;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Counts the hours of 1 January 1970 in UTC by their day in the maps' time zone, once for each of workload.maps. */
public final class DayTotals extends Configured implements Tool {
  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new DayTotals(), args));
  }

  @Override
  public int run(String[] args) throws Exception {
    getConf().setInt("workload.records", 1);
    Job job = Job.getInstance(getConf(), "day totals");
    job.setJarByClass(DayTotals.class);
    job.setInputFormatClass(CountingInput.class);
    job.setMapperClass(Days.class);
    job.setReducerClass(LongSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(LongWritable.class);
    FileOutputFormat.setOutputPath(job, new Path(args[0]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  static final class Days extends Mapper<LongWritable, NullWritable, Text, LongWritable> {
    @Override
    protected void map(LongWritable record, NullWritable nothing, Context context)
        throws IOException, InterruptedException {
      for (int hour = 0; hour < 24; hour++) {
        String day = Instant.ofEpochSecond(3600L * hour).atZone(ZoneId.systemDefault()).toLocalDate().toString();
        context.write(new Text(day), new LongWritable(1));
      }
    }
  }
}
