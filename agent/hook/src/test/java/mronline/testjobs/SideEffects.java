package mronline.testjobs;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;

/** Tasks of a {@link Workload} that leave traces. They are classes apart, so that the plain tasks' code shows none. */
final class SideEffects {
  static final String MARKER_KEY = "workload.marker";
  static final String SIDE_DIRECTORY_KEY = "workload.side.dir";

  private SideEffects() {}

  private static void mark(TaskAttemptContext context) throws IOException {
    try (OutputStream out = new FileOutputStream(context.getConfiguration().get(MARKER_KEY), true)) {
      String line = context.getTaskAttemptID() + " " + (Runtime.getRuntime().maxMemory() >> 20) + "\n";
      out.write(line.getBytes(StandardCharsets.US_ASCII));
    }
  }

  static final class MarkingMap extends Workload.Generate {
    @Override
    protected void setup(Context context) throws IOException, InterruptedException {
      mark(context);
      super.setup(context);
    }
  }

  static final class MarkingReduce extends Workload.Summarise {
    @Override
    protected void setup(Context context) throws IOException, InterruptedException {
      mark(context);
      super.setup(context);
    }
  }

  /** A second attempt finds the first one's file, and fails. */
  static final class SideFileMap extends Workload.Generate {
    @Override
    protected void setup(Context context) throws IOException, InterruptedException {
      Configuration conf = context.getConfiguration();
      if (new Behaviour(conf, context.getTaskAttemptID(), context, 1).applies("side")) {
        MultipleOutputs<Text, BytesWritable> outputs = new MultipleOutputs<>(context);
        outputs.write(new Text("aside"), new BytesWritable(), conf.get(SIDE_DIRECTORY_KEY) + "/side");
        outputs.close();
      }
      super.setup(context);
    }
  }
}
