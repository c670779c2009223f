package mronline.testjobs;

import java.util.concurrent.TimeUnit;

/**
 * Keeps the heap nearly full of small live objects while making garbage. It never provokes an OutOfMemoryError, since
 * a tuned JVM exits at the first.
 */
final class Thrashing {
  private static final int LINK_BYTES = 24;
  private static final int CHAINS = 4096;

  private final Link[] chains = new Link[CHAINS];

  /** The size is given, since a task that asks for its heap's size is never given another collector. */
  void run(long fullMb, long durationMs) {
    Runtime runtime = Runtime.getRuntime();
    System.gc();
    long roomBytes = (fullMb << 20) - (runtime.totalMemory() - runtime.freeMemory());
    long links = roomBytes / LINK_BYTES / CHAINS;
    for (int chain = 0; chain < CHAINS; chain++) {
      rebuild(chain, links);
    }
    // The garbage is old, so that only costly collections can free it.
    long endNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(durationMs);
    for (int chain = 0; System.nanoTime() < endNanos; chain = (chain + 1) % CHAINS) {
      rebuild(chain, links);
    }
  }

  private void rebuild(int chain, long links) {
    chains[chain] = null;
    for (long link = 0; link < links; link++) {
      chains[chain] = new Link(chains[chain], link);
    }
  }

  private static final class Link {
    final Link next;
    final long number;

    Link(Link next, long number) {
      this.next = next;
      this.number = number;
    }
  }
}
