package mronline.hook.yarn;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.Time;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.slf4j.LoggerFactory;

/** The ApplicationMaster's own container: as small as a policy asks, but never smaller than its process is seen to need. */
public final class OwnContainer {
  /** An increase that waits keeps its node from everyone, and the node may never have room for the job's own size. */
  private static final long RESTORING_MS = 5000;

  private static final long BETWEEN_RESTORINGS_MS = 120_000;

  private final ContainerId id;
  private final int vcores;
  private final MemoryWatch watch;
  private final Consumer<Runnable> repeat;
  /** Null until a policy has named a size, as only the master knows how YARN rounded the job's own. */
  private volatile Grant<Void> grant;

  private volatile boolean watchFailed;
  private long sinceMs;
  private long stepMb;
  private boolean collects;
  private boolean enforced;
  private long lastDecreaseMb;
  private int versionBeforeDecrease;
  private long restoringSinceMs = -BETWEEN_RESTORINGS_MS;

  public OwnContainer(ContainerId id, int vcores, MemoryWatch watch, Consumer<Runnable> repeat) {
    this.id = id;
    this.vcores = vcores;
    this.watch = watch;
    this.repeat = repeat;
  }

  public static OwnContainer ofThisJvm(ContainerId id, int vcores) {
    return new OwnContainer(
        id,
        vcores,
        new MemoryWatch(new OwnJvm()),
        look -> Executors.newSingleThreadScheduledExecutor(new Daemon.DaemonFactory()).scheduleWithFixedDelay(look, 0, MemoryWatch.INTERVAL_MS, TimeUnit.MILLISECONDS));
  }

  /** Null while it has never been resized. */
  Grant<Void> grant() {
    return grant;
  }

  /** The size to ask YARN for in this call; 0 while it is left alone. */
  synchronized long wantedMb(Policy policy, long headroomMb, long nowMs) {
    JsonNode wish = policy.applicationMaster;
    if (!wish.isMissingNode()) {
      take(wish);
    }
    if (grant == null) {
      return 0;
    }
    long sizeMb = grant.size.getMemorySize();
    long plannedMb = wish.isMissingNode() || watchFailed ? restoredMb(sizeMb, headroomMb, nowMs) : wish.path("containerMb").asLong();
    long neededMb = (watch.neededMb() + stepMb - 1) / stepMb * stepMb;
    long wantedMb = Math.min(grant.ownMb, Math.max(plannedMb, neededMb));
    // A decrease of which the answer was lost may have been made.
    long limitMb = enforced ? Math.min(wantedMb, Math.min(grant.usableMb, grant.shrinkingToMb)) : wantedMb;
    watch.keepWithin(limitMb < grant.ownMb ? limitMb : 0, collects);
    if (wantedMb >= sizeMb) {
      lastDecreaseMb = wantedMb > sizeMb ? 0 : lastDecreaseMb;
      return wantedMb;
    }
    // YARN has answered with a larger size, as it does if its step is not the one that the master knows.
    boolean roundedUp = wantedMb == lastDecreaseMb && grant.container.getVersion() != versionBeforeDecrease;
    if (roundedUp || watchFailed || !watch.fits(wantedMb)) {
      return sizeMb;
    }
    lastDecreaseMb = wantedMb;
    versionBeforeDecrease = grant.container.getVersion();
    return wantedMb;
  }

  private void take(JsonNode wish) {
    stepMb = Math.max(1, wish.path("stepMb").asLong());
    collects = wish.path("collects").asBoolean();
    enforced = wish.path("enforced").asBoolean();
    if (grant == null) {
      long ownMb = wish.path("ownMb").asLong();
      sinceMs = System.currentTimeMillis();
      grant = new Grant<>(Container.newInstance(id, null, null, Resource.newInstance(ownMb, vcores), Priority.newInstance(0), null), "", ownMb, null, null);
      repeat.accept(this::look);
    }
  }

  /** As a task does, it gets the job's own size back once no policy says otherwise, if the scheduler has room. */
  private long restoredMb(long sizeMb, long headroomMb, long nowMs) {
    if (sizeMb < grant.ownMb && nowMs - restoringSinceMs >= BETWEEN_RESTORINGS_MS && grant.ownMb - sizeMb <= headroomMb) {
      restoringSinceMs = nowMs;
    }
    return nowMs - restoringSinceMs < RESTORING_MS ? grant.ownMb : sizeMb;
  }

  private void look() {
    try {
      watch.look(Time.monotonicNow());
    } catch (RuntimeException | LinkageError problem) {
      if (!watchFailed) {
        LoggerFactory.getLogger(OwnContainer.class).warn("mronline cannot watch this ApplicationMaster's memory, so it is to have its own size", problem);
      }
      watchFailed = true;
    }
  }

  /** See ApplicationMasterSize in hook.proto. */
  public void write(ObjectNode report) {
    Grant<Void> resized = grant;
    if (resized != null) {
      long nowMs = System.currentTimeMillis();
      report
          .putObject("applicationMasterSize")
          .put("containerMb", resized.size.getMemorySize())
          .put("returnedMbMs", Math.max(0, Math.round((resized.ownMb - resized.sizes.meanMb(sinceMs, nowMs)) * (nowMs - sinceMs))));
    }
  }
}
