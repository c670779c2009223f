package mronline.hook.mapreduce.task;

import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;

/** Reads a finished map's output index. */
final class PartitionSizes {
  /** Three longs for each reducer: offset, uncompressed length, stored length. An 8-byte checksum ends the file. */
  private static final int RECORD_BYTES = 24;
  private static final int CHECKSUM_BYTES = 8;

  private PartitionSizes() {}

  /** Uncompressed bytes for each reducer; none when the map left no whole index. */
  static long[] read(Attempt attempt) {
    for (String directory : System.getenv().getOrDefault("LOCAL_DIRS", "").split(",")) {
      File index = new File(directory.trim(), "output/" + attempt.id + "/file.out.index");
      if (index.length() % RECORD_BYTES != CHECKSUM_BYTES) {
        continue;
      }
      try {
        ByteBuffer records = ByteBuffer.wrap(Files.readAllBytes(index.toPath()));
        long[] sizes = new long[records.capacity() / RECORD_BYTES];
        for (int reducer = 0; reducer < sizes.length; reducer++) {
          sizes[reducer] = records.getLong(reducer * RECORD_BYTES + Long.BYTES);
        }
        return sizes;
      } catch (IOException unreadable) {
        ChildWrapper.LOG.info("mronline cannot read {}: {}", index, unreadable.toString());
      }
    }
    return new long[0];
  }
}
