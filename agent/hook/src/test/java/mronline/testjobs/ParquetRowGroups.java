package mronline.testjobs;

import java.lang.reflect.Method;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** Prints a line for each Parquet file in a folder: its name, then the number of rows in each of its row groups. */
public final class ParquetRowGroups {
  private ParquetRowGroups() {}

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    Path folder = new Path(args[0]);
    Method readFooter = Class.forName("org.apache.parquet.hadoop.ParquetFileReader").getMethod("readFooter", Configuration.class, Path.class);
    for (FileStatus file : folder.getFileSystem(conf).listStatus(folder, path -> !path.getName().startsWith("_"))) {
      StringBuilder line = new StringBuilder(file.getPath().getName());
      Object footer = readFooter.invoke(null, conf, file.getPath());
      for (Object rowGroup : (List<?>) footer.getClass().getMethod("getBlocks").invoke(footer)) {
        line.append(' ').append(rowGroup.getClass().getMethod("getRowCount").invoke(rowGroup));
      }
      System.out.println(line);
    }
  }
}
