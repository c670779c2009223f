package mronline.testjobs;

import java.io.DataInputStream;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.PrivilegedExceptionAction;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobID;
import org.apache.hadoop.mapred.JvmTask;
import org.apache.hadoop.mapred.Task;
import org.apache.hadoop.mapred.TaskAttemptID;
import org.apache.hadoop.mapred.TaskStatus;
import org.apache.hadoop.mapred.TaskUmbilicalProtocol;
import org.apache.hadoop.mapreduce.FileSystemCounter;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.security.TokenCache;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.SecurityUtil;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;

/** Says to an ApplicationMaster what its tasks would: each fetches its work, reports with all its counters, and ends. */
final class StandInTasks extends Thread {
  /** With Hadoop's own, and those of the job, that is just under the stock limit of 120. */
  private static final int USER_COUNTERS = 60;

  private static final int REPORTS = 3;
  private static final int EVENTS_PER_CALL = 10_000;
  /** A task's command ends with its ApplicationMaster's host and port, its attempt and the number of its JVM. */
  private static final Pattern ARGUMENTS = Pattern.compile("(\\S+) (\\d+) (attempt_\\w+) (\\d+)");

  private final Configuration conf;
  private final ServerSocket server;
  private TaskUmbilicalProtocol applicationMaster;

  StandInTasks(Configuration conf, ServerSocket server) {
    this.conf = conf;
    this.server = server;
    setDaemon(true);
  }

  @Override
  public void run() {
    ExecutorService tasks = Executors.newCachedThreadPool();
    while (!server.isClosed()) {
      try {
        Socket container = server.accept();
        tasks.execute(() -> speakFor(container));
      } catch (IOException closed) {
        // The job has ended.
      }
    }
  }

  private void speakFor(Socket container) {
    try (Socket socket = container) {
      DataInputStream in = new DataInputStream(socket.getInputStream());
      Matcher words = ARGUMENTS.matcher(in.readUTF());
      words.find();
      Credentials tokens = new Credentials();
      tokens.readTokenStorageStream(in);
      TaskAttemptID attempt = TaskAttemptID.forName(words.group(3));
      InetSocketAddress address = new InetSocketAddress(words.group(1), Integer.parseInt(words.group(2)));
      runTask(connect(tokens, address, attempt.getJobID()), attempt, Long.parseLong(words.group(4)));
      socket.getOutputStream().write(0);
    } catch (IOException | InterruptedException | ReflectiveOperationException problem) {
      problem.printStackTrace();
    }
  }

  private synchronized TaskUmbilicalProtocol connect(Credentials tokens, InetSocketAddress address, JobID job) throws IOException, InterruptedException {
    if (applicationMaster == null) {
      Token<?> token = TokenCache.getJobToken(tokens);
      SecurityUtil.setTokenService(token, address);
      UserGroupInformation owner = UserGroupInformation.createRemoteUser(job.toString());
      owner.addToken(token);
      PrivilegedExceptionAction<TaskUmbilicalProtocol> connecting = () -> RPC.getProxy(TaskUmbilicalProtocol.class, TaskUmbilicalProtocol.versionID, address, conf);
      applicationMaster = owner.doAs(connecting);
    }
    return applicationMaster;
  }

  private void runTask(TaskUmbilicalProtocol umbilical, TaskAttemptID attempt, long jvmNumber) throws IOException, InterruptedException, ReflectiveOperationException {
    Object jvm = make("JVMId", new Class<?>[] {JobID.class, boolean.class, long.class}, attempt.getJobID(), attempt.toString().contains("_m_"), jvmNumber);
    Object context = make("JvmContext", new Class<?>[] {jvm.getClass(), String.class}, jvm, "1");
    JvmTask work;
    // It has nothing to give until the NodeManager has confirmed the launch.
    while ((work = (JvmTask) TaskUmbilicalProtocol.class.getMethod("getTask", context.getClass()).invoke(umbilical, context)) == null) {
      Thread.sleep(100);
    }
    if (work.shouldDie()) {
      return;
    }
    if (!work.getTask().isMapTask()) {
      umbilical.getMapCompletionEvents(attempt.getJobID(), 0, EVENTS_PER_CALL, attempt);
    }
    Field field = Task.class.getDeclaredField("taskStatus");
    field.setAccessible(true);
    TaskStatus status = (TaskStatus) field.get(work.getTask());
    status.setCounters(counters(jvmNumber));
    status.setStateString("running");
    for (int report = 1; report <= REPORTS; report++) {
      status.setProgress((float) report / REPORTS);
      umbilical.statusUpdate(attempt, status);
    }
    umbilical.done(attempt);
  }

  private static Counters counters(long value) {
    Counters counters = new Counters();
    for (TaskCounter counter : TaskCounter.values()) {
      counters.findCounter(counter).setValue(value);
    }
    for (FileSystemCounter counter : FileSystemCounter.values()) {
      counters.findCounter("file", counter).setValue(value);
      counters.findCounter("hdfs", counter).setValue(value);
    }
    for (int counter = 0; counter < USER_COUNTERS; counter++) {
      counters.findCounter("The program's group " + counter % 10, "Records of the program's kind " + counter).setValue(value);
    }
    return counters;
  }

  private static Object make(String name, Class<?>[] types, Object... values) throws ReflectiveOperationException {
    Constructor<?> constructor = Class.forName("org.apache.hadoop.mapred." + name).getDeclaredConstructor(types);
    constructor.setAccessible(true);
    return constructor.newInstance(values);
  }
}
