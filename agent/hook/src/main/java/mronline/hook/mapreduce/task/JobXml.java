package mronline.hook.mapreduce.task;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;

/**
 * A job.xml as text. Hadoop's own writer makes every such file, with all markup in values escaped, so a text search is
 * exact, and spares each task a second parse. Values go in and come out in their escaped form.
 */
final class JobXml {
  private static final String END = "</configuration>";

  /** One character for each byte, so that whatever we do not touch is written back as it was. */
  private final String text;

  private JobXml(String text) {
    this.text = text;
  }

  static JobXml read(File file) throws IOException {
    String text = new String(Files.readAllBytes(file.toPath()), StandardCharsets.ISO_8859_1);
    if (text.lastIndexOf(END) < 0) {
      throw new IOException(file + " does not end with " + END);
    }
    return new JobXml(text);
  }

  /** Empty when the key is absent. */
  String value(String key) {
    return between(property(key), "<value>", "</value>").trim();
  }

  boolean isFinal(String key) {
    return property(key).contains("<final>true</final>");
  }

  /**
   * Puts an edited copy in the file's place. The file is a link to one that the job's other containers share, so it is
   * never written through. Hadoop lets the last entry win, under an old name too, unless an earlier one is final.
   */
  void replace(File file, Map<String, String> values) throws IOException {
    StringBuilder edited = new StringBuilder(text.length() + 4096).append(text, 0, text.lastIndexOf(END));
    for (Map.Entry<String, String> entry : values.entrySet()) {
      edited.append("<property><name>").append(entry.getKey()).append("</name><value>").append(entry.getValue())
          .append("</value><source>mronline</source></property>\n");
    }
    Path copy = new File(file.getPath() + ".mronline").toPath();
    Files.deleteIfExists(copy);
    Files.createFile(copy, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    Files.write(copy, edited.append(END).toString().getBytes(StandardCharsets.ISO_8859_1));
    Files.move(copy, file.toPath(), StandardCopyOption.ATOMIC_MOVE);
  }

  private String property(String key) {
    return between(text, "<name>" + key + "</name>", "</property>");
  }

  private static String between(String text, String opening, String closing) {
    int start = text.lastIndexOf(opening);
    int end = start < 0 ? -1 : text.indexOf(closing, start);
    return end < 0 ? "" : text.substring(start + opening.length(), end);
  }
}
