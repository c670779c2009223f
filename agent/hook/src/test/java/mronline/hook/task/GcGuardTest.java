package mronline.hook.task;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class GcGuardTest {
  private long nowMs;
  private long pausedMs;
  private long holdEvents;
  private boolean ended;
  private final GcGuard guard = new GcGuard(() -> pausedMs, () -> holdEvents, () -> ended = true);

  private void run(int seconds, int pausedPercent) throws IOException {
    for (int second = 0; second < seconds; second++) {
      pausedMs += 10L * pausedPercent;
      guard.check(nowMs += 1000);
    }
  }

  private void holdInACollection(long heldMs) {
    holdEvents++;
    nowMs += heldMs;
    pausedMs += heldMs;
  }

  @Test
  void aTaskThatDoesLittleButCollectIsEnded() throws IOException {
    run(60, 60);
    assertFalse(ended);
    run(15, 90);
    assertTrue(ended);
  }

  @Test
  void aTaskThatWasHeldInACollectionGoesOn() throws IOException {
    run(20, 10);
    for (long heldMs : new long[] {11_000, 45_000, 300_000}) {
      holdInACollection(heldMs);
      run(20, 10);
    }
    assertFalse(ended);
  }

  @Test
  void andIsStillEndedIfItThrashesAfterwards() throws IOException {
    run(5, 10);
    holdInACollection(11_000);
    run(17, 90);
    assertTrue(ended);
  }
}
