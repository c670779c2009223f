package mronline.hook.evidence;

import com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.hadoop.mapred.FileOutputCommitter;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitter;

/** What speaks for and against running a job's tasks twice; see evidence.proto. */
public final class Evidence {
  private Evidence() {}

  /** Fills in an Evidence message. */
  public static void write(ObjectNode json, JobConf conf, OutputCommitter committer) {
    boolean ofFiles = committer instanceof PathOutputCommitter || committer instanceof FileOutputCommitter;
    json.put("commitsFiles", conf.get(FileOutputFormat.OUTDIR) != null && ofFiles);
  }
}
