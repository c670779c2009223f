package mronline.hook.yarn;

import static org.junit.jupiter.api.Assertions.assertSame;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.junit.jupiter.api.Test;

class LeaseTest {
  private long nowMs;
  private final Lease lease = new Lease(() -> nowMs);

  private Policy take(int heardSequence) {
    Policy policy = new Policy(JsonNodeFactory.instance.objectNode().put("heardSequence", heardSequence).put("leaseMs", 10_000), null);
    lease.take(policy);
    lease.noteIdle(false);
    return policy;
  }

  private Policy at(long timeMs) {
    nowMs = timeMs;
    return lease.current();
  }

  @Test
  void aLeaseRunsFromWhenItsReportWasSent() {
    lease.noteSent(1);
    nowMs = 2000;
    assertSame(take(1), at(10_000));
    assertSame(Policy.NONE, at(10_001));
  }

  @Test
  void aPolicyThatWasHeldUpIsNeverFollowed() {
    lease.noteSent(1);
    nowMs = 10_001;
    take(1);
    assertSame(Policy.NONE, lease.current());
  }

  @Test
  void aPolicyForAnOlderOrUnknownReportIsDropped() {
    lease.noteSent(1);
    lease.noteSent(2);
    Policy newest = take(2);
    take(1);
    take(3);
    assertSame(newest, lease.current());
  }

  @Test
  void anIdleJobFollowsAPolicyOnlyWhileNewOnesCome() {
    lease.noteSent(1);
    Policy first = take(1);
    nowMs = 1000;
    lease.noteIdle(true);
    assertSame(first, at(3500));
    lease.take(first);
    assertSame(first, at(6000));
    assertSame(Policy.NONE, at(6001));
  }

  @Test
  void theFirstPolicyIsAwaitedBrieflyBeyondTheReadingOfTheJobsCode() {
    lease.noteDescribing(true);
    assertSame(Policy.AWAITED, at(4000));
    lease.noteDescribing(false);
    assertSame(Policy.AWAITED, at(6500));
    assertSame(Policy.NONE, at(6501));
  }

  @Test
  void aMasterThatAnswersButSendsNoPolicyDoesNotStopTheJob() {
    for (int sequence = 1; nowMs < 4000; nowMs += 800, sequence++) {
      lease.noteDescribing(sequence % 2 == 0);
      lease.noteDescribing(false);
      lease.noteSent(sequence);
    }
    assertSame(Policy.NONE, lease.current());
  }

  @Test
  void anUnreachableAgentEndsTheWaitButNoLease() {
    lease.noteUnreachable();
    assertSame(Policy.NONE, lease.current());
    lease.noteSent(1);
    Policy policy = take(1);
    lease.noteUnreachable();
    assertSame(policy, lease.current());
  }
}
