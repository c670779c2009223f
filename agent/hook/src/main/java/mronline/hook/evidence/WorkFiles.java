package mronline.hook.evidence;

import java.util.Arrays;
import java.util.List;

/**
 * The one way in which a job's code may create a file without that being a sign. FileOutputFormat is abstract, so it can
 * only be used by extending it. A direct child may create a file in a method whose every Path is the committer's work file.
 */
final class WorkFiles {
  static final List<String> FILE_FORMATS =
      Arrays.asList("org/apache/hadoop/mapreduce/lib/output/FileOutputFormat", "org/apache/hadoop/mapred/FileOutputFormat");

  private static final List<String> WORK_FILE_SELECTORS = Arrays.asList("getDefaultWorkFile(", "getTaskOutputPath(", "getPathForWorkFile(");

  /** Null unless it is a direct child whose code is read. */
  private final ClassFile format;

  /** `formatName` is null for a stage that opens no output format. */
  WorkFiles(JobClasses classes, String formatName) {
    ClassFile file = formatName == null ? null : classes.jobFileOf(formatName);
    format = file != null && FILE_FORMATS.contains(file.superName) ? file : null;
  }

  boolean coversFormat() {
    return format != null;
  }

  boolean excuses(MethodCode method, Call call) {
    boolean createsAtPath = call.selector.startsWith("create") && call.selector.contains(MethodCode.PATH + ";");
    return createsAtPath && format != null && method.owner.equals(format.name) && hasOnlyWorkFiles(method);
  }

  private boolean hasOnlyWorkFiles(MethodCode method) {
    boolean hasWorkFile = false;
    for (Call call : method.calls) {
      if (call.selector.endsWith(MethodCode.PATH + ";")) {
        if (!givesWorkFile(call)) {
          return false;
        }
        hasWorkFile = true;
      }
    }
    return hasWorkFile && !method.holdsOwnPath;
  }

  /** Hadoop's own method, and not one that the format has put in its place. */
  private boolean givesWorkFile(Call call) {
    String name = call.selector.substring(0, call.selector.indexOf('(') + 1);
    boolean ofFormat = call.owner.equals(format.name);
    boolean replaced = format.methods.containsKey(call.selector) && (ofFormat || call.dispatched);
    return WORK_FILE_SELECTORS.contains(name) && (ofFormat || FILE_FORMATS.contains(call.owner)) && !replaced;
  }
}
