package mronline.testjobs;

import java.net.InetAddress;
import java.net.ServerSocket;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * Loads a real ApplicationMaster with more tasks than a small machine has time to launch. The ResourceManager grants a
 * container for each, but StandInTasks, in this client, speaks for it. The jar must be on HADOOP_CLASSPATH.
 */
public final class ManyTasks extends Configured implements Tool {
  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new ManyTasks(), args));
  }

  @Override
  public int run(String[] args) throws Exception {
    try (ServerSocket server = new ServerSocket(0, 500, InetAddress.getLoopbackAddress())) {
      getConf().set(YarnConfiguration.IPC_RPC_IMPL, StandInLaunches.class.getName());
      getConf().setInt(StandInLaunches.PORT_KEY, server.getLocalPort());
      new StandInTasks(getConf(), server).start();

      Job job = Job.getInstance(getConf(), "many tasks");
      job.setJarByClass(ManyTasks.class);
      job.setInputFormatClass(CountingInput.class);
      job.setOutputKeyClass(LongWritable.class);
      job.setOutputValueClass(NullWritable.class);
      FileOutputFormat.setOutputPath(job, new Path(args[0]));
      return job.waitForCompletion(true) ? 0 : 1;
    }
  }
}
