package mronline.hook.mapreduce.task;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OverlayTest {
  private static final String SORT_MB = "mapreduce.task.io.sort.mb";

  private final Properties untouched = (Properties) System.getProperties().clone();
  @TempDir File folder;

  @AfterEach
  void becomeAnotherJvm() {
    System.setProperties((Properties) untouched.clone());
  }

  private File submit(Configuration conf, String name) throws IOException {
    File jobXml = new File(folder, name);
    try (OutputStream out = Files.newOutputStream(jobXml.toPath())) {
      conf.writeXml(out);
    }
    return jobXml;
  }

  private static Configuration load(File jobXml) {
    Configuration conf = new Configuration(false);
    conf.addResource(new Path(jobXml.toURI()));
    return conf;
  }

  private static Configuration startTask(File jobXml, int sortMb) throws IOException {
    System.setProperty("mronline.set." + SORT_MB, Integer.toString(sortMb));
    ChildWrapper.overlay(new Attempt("attempt_1_0001_m_000000_0", jobXml), "map-1", null);
    return load(jobXml);
  }

  @ParameterizedTest
  @CsvSource({
    "mapreduce.pipes.executable, /bin/count",
    "mapreduce.job.map.output.collector.class, org.apache.hadoop.mapred.nativetask.NativeMapOutputCollectorDelegator"
  })
  void nativeCodeFindsAPlainNumber(String key, String value) throws IOException {
    Configuration job = new Configuration(false);
    job.setInt(SORT_MB, 200);
    job.set(key, value);
    assertEquals("8", startTask(submit(job, "job.xml"), 8).getRaw(SORT_MB));
  }

  @Test
  void aJobSubmittedFromATunedTaskHasTheOwnValuesOfItsParent() throws IOException {
    Configuration job = new Configuration(false);
    job.setInt(SORT_MB, 200);
    File jobXml = submit(job, "parent.xml");
    for (int tunedMb : new int[] {8, 16}) {
      Configuration task = startTask(jobXml, tunedMb);
      assertEquals(tunedMb, task.getInt(SORT_MB, 0));
      jobXml = submit(task, "child-" + tunedMb + ".xml");
      becomeAnotherJvm();
      assertEquals(200, load(jobXml).getInt(SORT_MB, 0));
    }
  }
}
