package mronline.hook;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Locale;

/** A killed agent leaves its port file behind, and any user can then take the port. */
final class RelayOwner {
  private static final String LOOPBACK = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN ? "0100007F" : "7F000001";
  private static final String LISTENING = " 00000000:0000 0A ";
  /** Between a row's state and its user id: the queues, the timer and the retransmissions. */
  private static final int SKIPPED_COLUMNS = 3;

  private RelayOwner() {}

  /** Throws unless the port's listener belongs to root or to the user who wrote the file. */
  static void check(File portFile, int port) throws IOException {
    int writer = (Integer) Files.getAttribute(portFile.toPath(), "unix:uid");
    String listener = listenerOf(port);
    if (!listener.equals("0") && !listener.equals(Integer.toUnsignedString(writer))) {
      throw new IOException("User " + listener + " listens on port " + port + ", but did not write " + portFile);
    }
  }

  /** The kernel lists listeners first and makes rows as they are read, so a node's many connections cost nothing. */
  private static String listenerOf(int port) throws IOException {
    String fourDigits = Integer.toHexString(0x10000 | port).substring(1).toUpperCase(Locale.ROOT);
    String wanted = LOOPBACK + ":" + fourDigits + LISTENING;
    try (BufferedReader rows = new BufferedReader(new InputStreamReader(new FileInputStream("/proc/net/tcp"), StandardCharsets.US_ASCII))) {
      for (String row; (row = rows.readLine()) != null; ) {
        int start = row.indexOf(wanted);
        if (start >= 0) {
          return row.substring(start + wanted.length()).split(" +")[SKIPPED_COLUMNS];
        }
      }
    }
    throw new IOException("No agent listens on 127.0.0.1:" + port);
  }
}
