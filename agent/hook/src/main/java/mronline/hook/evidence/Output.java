package mronline.hook.evidence;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TextOutputFormat;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.BindingPathOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.LazyOutputFormat;

/** What a stage writes its results through; see StageOutput in evidence.proto. */
final class Output {
  private static final String OLD_FORMAT_KEY = "mapred.output.format.class";
  static final List<String> FORMAT_KEYS = Arrays.asList(MRJobConfig.OUTPUT_FORMAT_CLASS_ATTR, OLD_FORMAT_KEY, LazyOutputFormat.OUTPUT_FORMAT);

  private static final List<String> LAZY_FORMATS =
      Arrays.asList("org.apache.hadoop.mapreduce.lib.output.LazyOutputFormat", "org.apache.hadoop.mapred.lib.LazyOutputFormat");
  private static final int MOST_NAMES = 20;
  /** Stands for the names beyond that, and is in no list of known classes. */
  private static final String MORE_NAMES = "others";

  private Output() {}

  /** The job's output format, or the one that LazyOutputFormat wraps. */
  static String formatOf(JobConf conf) {
    String name =
        Stage.lastOf(conf).usesNewApi(conf)
            ? conf.getTrimmed(MRJobConfig.OUTPUT_FORMAT_CLASS_ATTR, "org.apache.hadoop.mapreduce.lib.output.TextOutputFormat")
            : conf.getTrimmed(OLD_FORMAT_KEY, TextOutputFormat.class.getName());
    return ClassNames.internal(LAZY_FORMATS.contains(name) ? conf.getTrimmed(LazyOutputFormat.OUTPUT_FORMAT, name) : name);
  }

  static void writeFormat(ObjectNode json, JobConf conf, OutputCommitter committer, JobClasses classes, WorkFiles workFiles) {
    String format = formatOf(conf);
    boolean ofFiles = !Collections.disjoint(classes.ancestryOf(format), WorkFiles.FILE_FORMATS);
    // Text that names no class is only a value of the configuration, and those stay here.
    write(json, classes.has(format) ? Collections.singleton(format) : Collections.emptySet(), Collections.singleton(committer));
    json.put("toFolder", ofFiles && conf.getRaw(FileOutputFormat.OUTDIR) != null).put("formatWasRead", workFiles.coversFormat());
  }

  static void write(ObjectNode json, Collection<String> formats, Collection<OutputCommitter> committers) {
    writeNames(json.putArray("formatClasses"), formats.stream());
    writeNames(json.putArray("committerClasses"), committers.stream().map(Output::workingClassOf));
  }

  private static String workingClassOf(OutputCommitter committer) {
    boolean handsOn = committer != null && committer.getClass() == BindingPathOutputCommitter.class;
    OutputCommitter working = handsOn ? ((BindingPathOutputCommitter) committer).getCommitter() : committer;
    return working == null ? "null" : working.getClass().getName();
  }

  private static void writeNames(ArrayNode json, Stream<String> names) {
    Set<String> reported = new LinkedHashSet<>();
    names.forEachOrdered(name -> reported.add(reported.size() < MOST_NAMES ? ClassNames.reported(name) : MORE_NAMES));
    reported.forEach(json::add);
  }
}
