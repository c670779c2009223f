package mronline.hook.mapreduce.task;

import java.io.File;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import mronline.hook.task.JsonObject;
import mronline.testjobs.Workload;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.TaskCounter;

/**
 * LiveStress DIRECTORY SEED runs jobs in this JVM twice, with Hadoop's collector and shuffle and then with ours under
 * random changes, and prints a line of JSON for each pair.
 */
public final class LiveStress {
  /** Records for each map, least value size, spread of value sizes. The last has records larger than the buffer. */
  private static final int[][] SHAPES = {{100_000, 0, 0}, {50_000, 31, 40}, {1500, 0, 8000}, {20, 0, 1_300_000}};
  private static final String[] EDGE_SHARES = {"0.01", "0.99", "0.9999", "1"};

  private static Random random;
  private static int recordsPerChange;

  private LiveStress() {}

  public static void main(String[] args) throws Exception {
    System.setProperty("mronline.sort.prefixes", "true");
    random = new Random(Long.parseLong(args[1]));
    Thread reducerChanger = new Thread(LiveStress::changeReducers);
    reducerChanger.setDaemon(true);
    reducerChanger.start();
    for (int[] shape : SHAPES) {
      File directory = new File(args[0], "records-" + shape[0]);
      recordsPerChange = 0;
      Job stock = run(shape, directory, "stock");
      recordsPerChange = Math.max(1, shape[0] / 200);
      Job live = run(shape, directory, "live");
      System.out.println(new JsonObject()
          .put("sameOutput", Arrays.equals(output(directory, "stock"), output(directory, "live")))
          .put("stockRecords", counter(stock, TaskCounter.REDUCE_INPUT_RECORDS))
          .put("liveRecords", counter(live, TaskCounter.REDUCE_INPUT_RECORDS))
          .put("stockSpilled", counter(stock, TaskCounter.SPILLED_RECORDS))
          .put("liveSpilled", counter(live, TaskCounter.SPILLED_RECORDS)));
    }
  }

  private static Job run(int[] shape, File directory, String name) throws Exception {
    Configuration conf = new Configuration();
    conf.set("hadoop.tmp.dir", new File(directory, "tmp").getPath());
    conf.setInt("mapreduce.client.completion.pollinterval", 20);
    conf.setInt("mapreduce.task.io.sort.mb", 1);
    // A shuffle buffer of about three map outputs, so that fetches stall and merges run.
    conf.setLong("mapreduce.reduce.memory.totalbytes", 4L * shape[0] * (shape[1] + shape[2] / 2 + 10));
    conf.setFloat(Parameter.SINGLE_FETCH_PERCENT.key, 0.45f);
    conf.setInt("workload.maps", 5);
    conf.setInt("workload.records", shape[0]);
    conf.setInt("workload.value.bytes", shape[1]);
    conf.setInt("workload.value.spread", shape[2]);
    if (name.equals("live")) {
      conf.set("mapreduce.job.map.output.collector.class", LiveCollector.class.getName());
      conf.set("mapreduce.job.reduce.shuffle.consumer.plugin.class", LiveShuffle.class.getName());
    }
    Job job = Workload.create(conf, new Path(new File(directory, name).toURI()));
    // Hadoop skips the partitioner when there is one reducer, so there are two, and the first stays idle.
    job.setNumReduceTasks(2);
    job.setPartitionerClass(MapChanger.class);
    if (!job.waitForCompletion(false)) {
      throw new IllegalStateException("The " + name + " job failed for " + Arrays.toString(shape));
    }
    return job;
  }

  private static byte[] output(File directory, String name) throws Exception {
    return Files.readAllBytes(new File(directory, name + "/part-r-00001").toPath());
  }

  private static long counter(Job job, TaskCounter name) throws Exception {
    return job.getCounters().findCounter(name).getValue();
  }

  private static String share(Random source) {
    return source.nextInt(3) == 0 ? EDGE_SHARES[source.nextInt(EDGE_SHARES.length)] : "" + source.nextInt(101) / 100.0;
  }

  private static void changeReducers() {
    Random source = new Random(0);
    while (true) {
      LiveTarget target = LiveChanges.target();
      if (target instanceof LiveMerger) {
        Map<String, String> wanted = new HashMap<>();
        wanted.put(Parameter.MERGE_PERCENT.key, share(source));
        wanted.put(Parameter.RETAINED_INPUT_PERCENT.key, share(source));
        target.change(wanted);
      }
      LockSupport.parkNanos(1_000_000);
    }
  }

  /** A partitioner sees every record, so the changes fall at places that the seed decides. */
  static final class MapChanger extends Partitioner<Text, BytesWritable> {
    @Override
    public int getPartition(Text key, BytesWritable value, int reducers) {
      if (recordsPerChange > 0 && random.nextInt(recordsPerChange) == 0) {
        Map<String, String> wanted = new HashMap<>();
        // Low thresholds would otherwise start every spill, and the buffer would never fill.
        boolean high = random.nextInt(10) > 0;
        wanted.put(Parameter.SPILL_PERCENT.key, high ? "" + (90 + random.nextInt(11)) / 100.0 : share(random));
        wanted.put(Parameter.SORT_FACTOR.key, Integer.toString(random.nextInt(5)));
        LiveChanges.target().change(wanted);
      }
      return 1;
    }
  }
}
