package mronline.testjobs;

import java.io.File;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Loads a real ApplicationMaster with more tasks than a small machine has time to start JVMs for. Each container is
 * real, but its `java` is a script that has StandInTasks, in this client, speak for it. Arguments: a local folder for
 * that script, and the output folder.
 */
public final class ManyTasks extends Configured implements Tool {
  /** The last four arguments of a task's JVM are its ApplicationMaster's host and port, its attempt and its own number. */
  private static final String SCRIPT = "#!/bin/bash\nexec 3<>/dev/tcp/127.0.0.1/%d\necho \"$HADOOP_TOKEN_FILE_LOCATION ${*: -4}\" >&3\nread -r outcome <&3\n[ \"$outcome\" = done ]\n";

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new ManyTasks(), args));
  }

  @Override
  public int run(String[] args) throws Exception {
    try (ServerSocket server = new ServerSocket(0, 500, InetAddress.getLoopbackAddress())) {
      File java = new File(args[0], "bin/java");
      Files.createDirectories(java.toPath().getParent());
      Files.write(java.toPath(), String.format(SCRIPT, server.getLocalPort()).getBytes(StandardCharsets.UTF_8));
      java.setExecutable(true);
      getConf().set("mapreduce.map.env.JAVA_HOME", args[0]);
      getConf().set("mapreduce.reduce.env.JAVA_HOME", args[0]);
      new StandInTasks(getConf(), server).start();

      Job job = Job.getInstance(getConf(), "many tasks");
      job.setJarByClass(ManyTasks.class);
      job.setInputFormatClass(CountingInput.class);
      job.setOutputKeyClass(LongWritable.class);
      job.setOutputValueClass(NullWritable.class);
      FileOutputFormat.setOutputPath(job, new Path(args[1]));
      return job.waitForCompletion(true) ? 0 : 1;
    }
  }
}
