package mronline.testjobs;

import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.GenericOptionsParser;

/**
 * Runs each argument as a Hive statement and prints its rows, as Hive's own command would, until one fails. Hive's jars
 * must be on the class path; it is called by reflection so that the hook's build need not fetch them.
 */
public final class HiveScript {
  private HiveScript() {}

  public static void main(String[] args) throws Exception {
    Class<?> hiveConf = Class.forName("org.apache.hadoop.hive.conf.HiveConf");
    Configuration conf = (Configuration) hiveConf.getConstructor().newInstance();
    String[] statements = new GenericOptionsParser(conf, args).getRemainingArgs();
    Class.forName("org.apache.hadoop.hive.ql.session.SessionState").getMethod("start", hiveConf).invoke(null, conf);
    Object driver = Class.forName("org.apache.hadoop.hive.ql.Driver").getConstructor(hiveConf).newInstance(conf);
    for (String statement : statements) {
      Object response = driver.getClass().getMethod("run", String.class).invoke(driver, statement);
      if ((Integer) response.getClass().getMethod("getResponseCode").invoke(response) != 0) {
        System.exit(1);
      }
      List<String> rows = new ArrayList<>();
      while ((Boolean) driver.getClass().getMethod("getResults", List.class).invoke(driver, rows)) {
        rows.forEach(System.out::println);
        rows.clear();
      }
    }
    System.exit(0);
  }
}
