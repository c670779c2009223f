package mronline.testjobs;

import java.security.PrivilegedExceptionAction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.ToolRunner;

/**
 * Submits a {@link Workload} for the user "analyst", as HiveServer2 and Oozie do. A file that is added under a proxy user makes
 * Hadoop restrict the configuration: it then reads no environment variable and refuses XInclude.
 */
public final class ProxyJob {
  private ProxyJob() {}

  public static void main(String[] args) throws Exception {
    UserGroupInformation analyst = UserGroupInformation.createProxyUser("analyst", UserGroupInformation.getLoginUser());
    PrivilegedExceptionAction<Integer> submit = () -> {
      Configuration conf = new JobConf();
      conf.addResource(new Path(System.getenv("HADOOP_CONF_DIR"), "yarn-site.xml"));
      return ToolRunner.run(conf, new Workload(), args);
    };
    System.exit(analyst.doAs(submit));
  }
}
