package mronline.hook.evidence;

import java.io.IOException;
import java.io.InputStream;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Picks out of Kryo's bytes the strings that could be names, without making any object that they describe. Kryo ends a
 * short ASCII string by setting the top bit of its last byte, and starts any other with its length plus one.
 */
final class KryoWords {
  private static final long MOST_BYTES = 256L << 20;
  private static final int MOST_WORDS = 100_000;
  private static final int TOP_BIT = 0x80;
  /** In the first byte of a length: another follows. */
  private static final int MORE_BIT = 0x40;

  private final Set<String> words = new LinkedHashSet<>();
  private final StringBuilder run = new StringBuilder();
  /** The two bytes before the run. */
  private int earlier;
  private int before;

  private KryoWords() {}

  /** A class's name may have one stray character in front: the number that Kryo gives the class. */
  static Set<String> of(InputStream in, Budget budget) throws IOException {
    KryoWords scan = new KryoWords();
    byte[] buffer = new byte[1 << 16];
    long totalBytes = 0;
    for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
      budget.checkTime();
      totalBytes += count;
      if (totalBytes > MOST_BYTES || scan.words.size() > MOST_WORDS) {
        throw new Budget.Spent();
      }
      for (int at = 0; at < count; at++) {
        scan.take(buffer[at] & 0xff);
      }
    }
    scan.take(0);
    return scan.words;
  }

  private void take(int next) {
    if (next < TOP_BIT && ClassNames.isNameCharacter(next)) {
      if (run.length() <= ClassNames.LONGEST_NAME) {
        run.append((char) next);
      }
      return;
    }
    earlier = run.length() == 0 ? before : endRun(next);
    before = next;
  }

  /** Gives the run's last byte. */
  private int endRun(int next) {
    int length = announcedLength();
    if (length > 0 && length <= run.length()) {
      add(run.substring(0, length));
    }
    if (next >= TOP_BIT && ClassNames.isNameCharacter(next - TOP_BIT)) {
      add(run.toString() + (char) (next - TOP_BIT));
    }
    int last = run.charAt(run.length() - 1);
    run.setLength(0);
    return last;
  }

  private int announcedLength() {
    if ((before & (TOP_BIT | MORE_BIT)) == TOP_BIT) {
      return before % MORE_BIT - 1;
    }
    return before < TOP_BIT && earlier >= TOP_BIT + MORE_BIT ? earlier % MORE_BIT + before * MORE_BIT - 1 : 0;
  }

  private void add(String word) {
    if (ClassNames.isPossible(word) || ClassNames.isPossible(word.substring(1))) {
      words.add(word);
    }
  }
}
