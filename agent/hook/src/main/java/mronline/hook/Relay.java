package mronline.hook;

import java.io.Closeable;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/**
 * Posts JSON to this node's agent over one kept connection. The socket is non-blocking because a blocking write has no
 * time-out, and a frozen agent must not hold Hadoop up. For one thread at a time.
 */
public final class Relay implements Closeable {
  private static final int LONGEST_HEAD_BYTES = 8192;
  private static final int LONGEST_REPLY_BYTES = 64 << 20;
  /** The JDK copies each read and write through a direct buffer of that size, which the thread then keeps. */
  private static final int CHUNK_BYTES = 64 << 10;
  private static final String LENGTH_HEADER = "content-length:";

  private SocketChannel channel;
  private Selector selector;
  private long deadlineNanos;
  private boolean replyStarted;

  public static File agentDirectory() {
    String given = System.getenv("MRONLINE_AGENT_DIR");
    return new File(given == null || given.isEmpty() ? "/var/lib/mronline/agent" : given);
  }

  /** Returns the body of a 200 reply. The deadline covers connecting, writing and reading together. */
  public byte[] post(String path, byte[] json, int deadlineMs) throws IOException {
    deadlineNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(deadlineMs);
    boolean kept = channel != null;
    try {
      return exchange(path, json);
    } catch (SocketTimeoutException late) {
      throw late;
    } catch (IOException failure) {
      if (!kept || replyStarted) {
        throw failure;
      }
      // The agent closed the idle connection, or has restarted on another port.
      return exchange(path, json);
    }
  }

  /** Drops the kept connection; a later post opens another. */
  @Override
  public void close() {
    closeQuietly(selector);
    closeQuietly(channel);
    selector = null;
    channel = null;
  }

  private byte[] exchange(String path, byte[] json) throws IOException {
    replyStarted = false;
    boolean complete = false;
    try {
      if (channel == null) {
        connect();
      }
      String head = "POST " + path + " HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
          + "Content-Length: " + json.length + "\r\n\r\n";
      write(head.getBytes(StandardCharsets.US_ASCII));
      write(json);
      byte[] body = readReply();
      complete = true;
      return body;
    } finally {
      if (!complete) {
        close();
      }
    }
  }

  private void connect() throws IOException {
    File portFile = new File(agentDirectory(), "relay.port");
    String port = new String(Files.readAllBytes(portFile.toPath()), StandardCharsets.US_ASCII);
    InetSocketAddress address = new InetSocketAddress("127.0.0.1", number(port, 65535, portFile.toString()));
    selector = Selector.open();
    channel = SocketChannel.open();
    channel.configureBlocking(false);
    channel.socket().setTcpNoDelay(true);
    channel.connect(address);
    while (!channel.finishConnect()) {
      await(SelectionKey.OP_CONNECT);
    }
    RelayOwner.check(portFile, address.getPort());
  }

  private void write(byte[] bytes) throws IOException {
    for (int sent = 0; sent < bytes.length; ) {
      int count = channel.write(ByteBuffer.wrap(bytes, sent, Math.min(CHUNK_BYTES, bytes.length - sent)));
      if (count == 0) {
        await(SelectionKey.OP_WRITE);
      }
      sent += count;
    }
  }

  private byte[] readReply() throws IOException {
    byte[] start = new byte[LONGEST_HEAD_BYTES];
    int filled = 0;
    String text;
    int headEnd;
    do {
      if (filled == start.length) {
        throw new IOException("The agent's reply has an overlong head");
      }
      filled += read(start, filled);
      text = new String(start, 0, filled, StandardCharsets.ISO_8859_1);
      headEnd = text.indexOf("\r\n\r\n");
    } while (headEnd < 0);

    String[] lines = text.substring(0, headEnd).split("\r\n");
    if (!lines[0].startsWith("HTTP/1.1 200")) {
      throw new IOException("The agent answered " + lines[0]);
    }
    int bodyStart = headEnd + 4;
    byte[] body = Arrays.copyOfRange(start, bodyStart, bodyStart + contentLength(lines));
    for (int have = filled - bodyStart; have < body.length; ) {
      have += read(body, have);
    }
    return body;
  }

  private static int contentLength(String[] headLines) throws IOException {
    for (String line : headLines) {
      if (line.regionMatches(true, 0, LENGTH_HEADER, 0, LENGTH_HEADER.length())) {
        return number(line.substring(LENGTH_HEADER.length()), LONGEST_REPLY_BYTES, "The agent's Content-Length");
      }
    }
    throw new IOException("The agent's reply has no Content-Length");
  }

  /** Reads at least one byte. */
  private int read(byte[] into, int offset) throws IOException {
    ByteBuffer room = ByteBuffer.wrap(into, offset, Math.min(CHUNK_BYTES, into.length - offset));
    int count;
    while ((count = channel.read(room)) == 0) {
      await(SelectionKey.OP_READ);
    }
    if (count < 0) {
      throw new EOFException("The agent closed the connection");
    }
    replyStarted = true;
    return count;
  }

  private void await(int operation) throws IOException {
    long leftMs = TimeUnit.NANOSECONDS.toMillis(deadlineNanos - System.nanoTime());
    if (leftMs <= 0) {
      throw new SocketTimeoutException("The agent did not answer in time");
    }
    // An interrupted thread's select returns at once, and would spin until the deadline.
    if (Thread.currentThread().isInterrupted()) {
      throw new ClosedByInterruptException();
    }
    channel.register(selector, operation);
    selector.select(leftMs);
    selector.selectedKeys().clear();
  }

  private static int number(String text, int largest, String source) throws IOException {
    String digits = text.trim();
    if (!digits.matches("[0-9]{1,9}") || Integer.parseInt(digits) > largest) {
      throw new IOException(source + " is not a number from 0 to " + largest);
    }
    return Integer.parseInt(digits);
  }

  private static void closeQuietly(Closeable resource) {
    try {
      if (resource != null) {
        resource.close();
      }
    } catch (IOException ignored) {
      // Nothing more can be done with it.
    }
  }
}
