package mronline.hook.task;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import mronline.hook.Relay;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one thread that we add to a task. It measures, passes on live changes and reports, and lets no failure out. */
public final class Watcher extends Thread {
  private static final Logger LOG = LoggerFactory.getLogger(Watcher.class);
  private static final int TICK_MS = 100;
  private static final int REPORT_MS = 1000;
  private static final int URGENT_REPORT_MS = 200;
  private static final int LONGEST_BACK_OFF_MS = 16_000;
  private static final int DEADLINE_MS = 1000;
  /** How long the JVM may outlive its task, which has by then told the ApplicationMaster its result. */
  private static final int LAST_REPORT_MS = 500;
  /** Reports wait this long for the values in force, and then go without. */
  private static final int LOADING_PATIENCE_MS = 30_000;

  /** What only the engine knows of its task. The watcher's thread calls it. */
  public interface Task {
    /** Passes on any live change, unless the task has ended. Returns whether the values in force are known. */
    boolean poll(long nowMs, boolean ended);

    /** 0 for a task that has no sort buffer. */
    long sortBufferBytes();

    /** Whether a prompt change could still spare it a trip to disk. */
    boolean isUrgent(long nowMs);

    /** Its part of a report; see TaskReport in hook.proto. */
    JsonObject describe(boolean ended);
  }

  private final Task task;
  /** Null for a task that is not held at its limit. */
  private final Hold hold;
  private final boolean guarded;
  private final boolean awaited;
  private final Thread taskThread = Thread.currentThread();
  private final long startNanos = System.nanoTime();
  private final Relay relay = new Relay();
  private final NonHeapMeter nonHeap = new NonHeapMeter();
  private volatile boolean finished;

  private HeapMeter heap;
  private GcGuard guard;
  private String lastDelivered = "";
  private int backOffMs;
  private long lastReportMs = -REPORT_MS;
  private boolean failureLogged;

  private Watcher(Task task, Hold hold, boolean guarded, boolean awaited) {
    super("mronline watcher");
    this.task = task;
    this.hold = hold;
    this.guarded = guarded;
    this.awaited = awaited;
  }

  /** `guarded`: it is ended if it thrashes. `awaited`: the tuner waits for its last report. */
  public static Watcher start(Task task, Hold hold, boolean guarded, boolean awaited) {
    Watcher watcher = new Watcher(task, hold, guarded, awaited);
    watcher.setDaemon(true);
    // In a full heap any line can throw, and Hadoop's handler for uncaught errors would end the task.
    watcher.setUncaughtExceptionHandler((thread, failure) -> {});
    try {
      watcher.start();
    } catch (OutOfMemoryError noThread) {
      watcher.logOnce(noThread);
    }
    return watcher;
  }

  /** Has the last report sent, waiting only briefly. Returns whether that was long enough. */
  public boolean finish() {
    finishUnawaited();
    try {
      join(LAST_REPORT_MS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    return !isAlive();
  }

  public void finishUnawaited() {
    finished = true;
    LockSupport.unpark(this);
  }

  @Override
  public void run() {
    boolean last = false;
    while (!last) {
      if (!finished) {
        // User code may interrupt every thread it finds, after which parking would return at once for good.
        Thread.interrupted();
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(TICK_MS));
      }
      last = finished;
      try {
        tick(last);
      } catch (Throwable failure) {
        logOnce(failure);
      }
    }
    relay.close();
  }

  private void tick(boolean last) throws IOException {
    long nowMs = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
    if (heap == null) {
      guard = guarded ? GcGuard.ofThisJvm(hold) : null;
      heap = new HeapMeter();
    }
    LastWords.precedeHadoopsHandler(taskThread);
    if (guard != null && !last) {
      guard.check(nowMs);
    }
    boolean loaded = task.poll(nowMs, last);
    heap.sample(task.sortBufferBytes());
    int intervalMs = Math.max(backOffMs, task.isUrgent(nowMs) ? URGENT_REPORT_MS : REPORT_MS);
    if (last || (nowMs - lastReportMs >= intervalMs && (loaded || nowMs > LOADING_PATIENCE_MS))) {
      lastReportMs = nowMs;
      send(describe(nowMs, last), last);
    }
  }

  private JsonObject describe(long nowMs, boolean last) throws IOException {
    return task.describe(last)
        .put("liveHeapBytes", heap.liveBytes())
        .put("committedHeapBytes", heap.committedBytes())
        .put("nonHeapBytes", nonHeap.sample(nowMs, last))
        .put("holdLimitMb", hold == null ? 0 : hold.limitMb())
        .put("usesClassArchive", ClassArchive.isInUse());
  }

  private void send(JsonObject report, boolean last) {
    String content = report.toString();
    if (!last && content.equals(lastDelivered)) {
      return;
    }
    report.put("elapsedMs", ManagementFactory.getRuntimeMXBean().getUptime()).put("interim", !last).put("awaited", awaited);
    try {
      relay.post("/v1/task-report", report.toString().getBytes(StandardCharsets.UTF_8), DEADLINE_MS);
      lastDelivered = content;
      backOffMs = 0;
    } catch (IOException away) {
      if (backOffMs == 0) {
        LOG.info("mronline cannot report to the agent, and the task goes on: {}", away.toString());
      }
      backOffMs = Math.min(LONGEST_BACK_OFF_MS, Math.max(REPORT_MS, 2 * backOffMs));
    }
  }

  private void logOnce(Throwable failure) {
    try {
      if (!failureLogged) {
        failureLogged = true;
        LOG.warn("mronline failed to watch this task, which goes on", failure);
      }
    } catch (OutOfMemoryError noRoomToLog) {
      // The task's own threads will meet the same shortage, and report it.
    }
  }
}
