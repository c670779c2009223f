package mronline.hook.mapreduce;

import static mronline.hook.Replies.policy;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.Collections;
import java.util.Random;
import mronline.hook.yarn.Policy;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.junit.jupiter.api.Test;

class OwnContainerTest {
  private static final String WISH = "{'wrapsTasks': true, 'applicationMaster': {'containerMb': 512, 'ownMb': 6144, 'stepMb': 128, 'collects': %b, 'enforced': %b}}";
  private static final Policy ENFORCED = policy(WISH, true, true);
  private static final int LOOKS_PER_BEAT = 40;

  private final ModelAllocator job = new ModelAllocator();
  private long garbageMbPerLook;
  private long peakMb;

  private long reservedMb() {
    return job.scheduler.running.get(Fixtures.container(1, 0, 0).getId()).getResource().getMemorySize();
  }

  private void beats(int count, Policy policy) throws Exception {
    for (int beat = 0; beat < count; beat++) {
      for (int look = 0; look < LOOKS_PER_BEAT; look++) {
        job.jvm.garbageMb += garbageMbPerLook;
        peakMb = Math.max(peakMb, job.jvm.residentMb());
        job.watch.look(job.nowMs + look * 1000L / LOOKS_PER_BEAT);
      }
      job.heartbeats(1, policy);
    }
  }

  @Test
  void itIsLeftAloneUntilAPolicyNamesASize() throws Exception {
    beats(5, policy("{'wrapsTasks': true}"));
    beats(5, Policy.NONE);
    assertEquals(Collections.emptyList(), job.scheduler.updatesSeen);
    assertEquals(0, job.jvm.collections);
  }

  @Test
  void itShrinksOnlyAfterACollectionHasShownThatItFits() throws Exception {
    beats(1, ENFORCED);
    assertEquals(6144, reservedMb());
    beats(1, ENFORCED);
    assertEquals(512, reservedMb());
    assertEquals(1, job.jvm.collections);
  }

  @Test
  void aDecreaseThatYarnRoundsUpIsNotAskedForAgain() throws Exception {
    job.scheduler.stepMb = 1024;
    beats(10, ENFORCED);
    assertEquals(1024, reservedMb());
    assertEquals(1, job.scheduler.updatesSeen.size());
  }

  @Test
  void aProcessThatHoldsMoreThanWasPlannedGetsRoomForThatFromTheStart() throws Exception {
    job.jvm.keptMb = 600;
    beats(5, ENFORCED);
    assertEquals(1024, reservedMb());
    assertEquals(1, job.scheduler.updatesSeen.size());
  }

  @Test
  void garbageNeverFillsTheContainerEvenWithNoMasterAndNoRoom() throws Exception {
    beats(2, ENFORCED);
    job.scheduler.freeMb = peakMb = 0;
    garbageMbPerLook = 8;
    job.heartbeats(1, ENFORCED);
    beats(60, Policy.NONE);
    assertEquals(512, reservedMb());
    assertTrue(peakMb < 512, peakMb + " MB");
  }

  @Test
  void itGrowsWithWhatItKeepsThoughNoMasterSaysSo() throws Exception {
    beats(2, ENFORCED);
    job.scheduler.freeMb = 2048;
    job.heartbeats(1, ENFORCED);
    for (garbageMbPerLook = 2; job.jvm.keptMb < 1200; job.jvm.keptMb += 10) {
      peakMb = 0;
      beats(1, Policy.NONE);
      assertTrue(peakMb < reservedMb(), peakMb + " MB in " + reservedMb());
    }
  }

  @Test
  void noHostIsAvoidedWhileItWaitsToGrow() throws Exception {
    Policy avoiding = policy(WISH.replace("'wrapsTasks'", "'avoidedHosts': ['busy'], 'wrapsTasks'"), true, true);
    beats(3, avoiding);
    assertEquals(Collections.singleton("busy"), job.scheduler.blacklist);
    job.scheduler.freeMb = 0;
    job.jvm.keptMb = 430;
    beats(3, avoiding);
    assertEquals(Collections.emptySet(), job.scheduler.blacklist);
    job.scheduler.freeMb = 2048;
    beats(3, avoiding);
    assertEquals(768, reservedMb());
    assertEquals(Collections.singleton("busy"), job.scheduler.blacklist);
  }

  @Test
  void itStaysWithinItsOldSizeUntilTheNodeManagerHasTakenTheNewOne() throws Exception {
    beats(2, ENFORCED);
    job.nodes = grown -> {
      throw new IOException("Connection refused");
    };
    peakMb = 0;
    garbageMbPerLook = 4;
    beats(30, Policy.NONE);
    assertEquals(6144, reservedMb());
    assertTrue(peakMb < 512, peakMb + " MB");
  }

  @Test
  void onceItHasItsOwnSizeBackNothingIsCollected() throws Exception {
    beats(2, ENFORCED);
    beats(4, Policy.NONE);
    assertEquals(6144, reservedMb());
    garbageMbPerLook = 4;
    beats(10, Policy.NONE);
    assertEquals(1, job.jvm.collections);
  }

  @Test
  void aNodeThatHasNoRoomForItsOwnSizeDoesNotKeepTasksWaiting() throws Exception {
    beats(3, ENFORCED);
    // The headroom was that of all nodes together.
    job.scheduler.freeMb = 2048;
    job.add(TaskType.MAP, 0, 0);
    beats(8, Policy.NONE);
    assertEquals(1, job.assigned.size());
    assertEquals(Collections.emptyMap(), job.scheduler.waitingIncreasesMb);
  }

  @Test
  void whereNothingCanBeCollectedTheContainerFollowsTheProcess() throws Exception {
    Policy following = policy(WISH, false, false);
    job.jvm.garbageMb = 100;
    beats(3, following);
    assertEquals(512, reservedMb());
    job.jvm.garbageMb = 500;
    beats(3, following);
    assertEquals(1024, reservedMb());
    assertEquals(0, job.jvm.collections);
  }

  @Test
  void itNeverOutgrowsItsContainerWhateverCallsAreLost() throws Exception {
    Random random = new Random(5);
    garbageMbPerLook = 5;
    Policy policy = ENFORCED;
    for (int beat = 0; beat < 3000; beat++) {
      policy = random.nextInt(6) > 0 ? policy : random.nextBoolean() ? ENFORCED : Policy.NONE;
      job.nowMs += random.nextInt(20) == 0 ? 200_000 : 0;
      job.scheduler.freeMb = random.nextBoolean() ? 0 : 8192;
      job.scheduler.dropsCall = random.nextInt(10) == 0;
      job.scheduler.dropsAnswer = random.nextInt(10) == 0;
      // Hadoop's own collections keep it inside its own size.
      job.jvm.garbageMb %= 4000;
      long beforeMb = reservedMb();
      peakMb = 0;
      try {
        beats(1, policy);
      } catch (IOException lost) {
        // Hadoop calls again.
      }
      assertTrue(peakMb < beforeMb && job.jvm.residentMb() < reservedMb(), "at beat " + beat);
    }
  }
}
