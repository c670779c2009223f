package mronline.hook.mapreduce.task;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import mronline.testjobs.Workload;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.mapred.JobConf;

/**
 * OtherHadoop ATTEMPT NAME runs ChildWrapper in the working directory, on a Hadoop whose MapReduce classes have another
 * name for the field or method NAME. A small local job stands for the task, and writes to the folder "out".
 */
public final class OtherHadoop extends URLClassLoader {
  private final String renamed;

  private OtherHadoop(String renamed) throws IOException {
    super(new URL[0], getSystemClassLoader().getParent());
    this.renamed = renamed;
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      addURL(new File(entry).toURI().toURL());
    }
  }

  public static void main(String[] args) throws Exception {
    save(new JobConf());
    ClassLoader loader = new OtherHadoop(args[1]);
    Thread.currentThread().setContextClassLoader(loader);
    String[] taskArguments = {"", "", args[0]};
    loader.loadClass(ChildWrapper.class.getName()).getMethod("main", String[].class).invoke(null, (Object) taskArguments);
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    if (name.equals(ChildWrapper.class.getName())) {
      return defineWith(name, "org.apache.hadoop.mapred.YarnChild", Child.class.getName());
    }
    return name.startsWith("org.apache.hadoop.mapred") ? defineWith(name, renamed, renamed + "2") : super.findClass(name);
  }

  private Class<?> defineWith(String name, String oldConstant, String newConstant) throws ClassNotFoundException {
    ByteArrayOutputStream read = new ByteArrayOutputStream();
    try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
      if (in == null) {
        throw new ClassNotFoundException(name);
      }
      IOUtils.copyBytes(in, read, 8192);
    } catch (IOException unreadable) {
      throw new ClassNotFoundException(name, unreadable);
    }
    byte[] bytes = new String(read.toByteArray(), StandardCharsets.ISO_8859_1)
        .replace(poolEntry(oldConstant), poolEntry(newConstant))
        .getBytes(StandardCharsets.ISO_8859_1);
    return defineClass(name, bytes, 0, bytes.length);
  }

  /** A short string in a class file: its tag, its length in two bytes, and its text. */
  private static String poolEntry(String text) {
    return "\1\0" + (char) text.length() + text;
  }

  static void save(JobConf conf) throws IOException {
    try (OutputStream out = new FileOutputStream("job.xml")) {
      conf.writeXml(out);
    }
  }

  /** Like YarnChild, it loads job.xml and writes it back. */
  public static final class Child {
    public static void main(String[] args) throws Exception {
      JobConf conf = new JobConf(new Path("job.xml"));
      save(conf);
      conf.set("hadoop.tmp.dir", new File("tmp").getAbsolutePath());
      conf.setInt("mapreduce.client.completion.pollinterval", 20);
      conf.setInt("workload.maps", 1);
      conf.setInt("workload.keys", 1);
      if (!Workload.create(conf, new Path(new File("out").toURI())).waitForCompletion(false)) {
        throw new IllegalStateException("The job failed");
      }
    }
  }
}
