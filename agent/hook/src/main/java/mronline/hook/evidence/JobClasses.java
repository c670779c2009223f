package mronline.hook.evidence;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The class files that a job's tasks would find. Each is looked for, and parsed, once. */
final class JobClasses {
  private static final int MOST_FILE_BYTES = 4 << 20;

  private final ClassLoader loader;
  private final Budget budget;
  private final Boundary boundary;
  private final Map<String, Optional<URL>> urls = new HashMap<>();
  private final Map<String, Optional<ClassFile>> files = new HashMap<>();
  private final Map<String, Set<String>> ancestries = new HashMap<>();
  private final Map<String, Boolean> beyondBoundary = new HashMap<>();

  /** `toolClass` is any class of the tool's own, such as its mapper. */
  JobClasses(ClassLoader loader, Tool tool, String toolClass, Budget budget) {
    this.loader = loader;
    this.budget = budget;
    this.boundary = new Boundary(tool.ownPackages, tool.ownPackages.isEmpty() ? null : originOf(toolClass));
  }

  boolean has(String name) {
    return urlOf(name) != null;
  }

  /** Whether its code is to be read. That is so for a class that is missing, too, which then shows as unreadable. */
  boolean isJobCode(String name) {
    return !beyondBoundary.computeIfAbsent(name, key -> Boundary.excludesByName(name) || boundary.excludes(name, originOf(name)));
  }

  /** Null if it is missing or damaged. */
  ClassFile fileOf(String name) {
    return files.computeIfAbsent(name, this::parse).orElse(null);
  }

  /** The same, and null for a class whose code is not to be read. */
  ClassFile jobFileOf(String name) {
    return isJobCode(name) ? fileOf(name) : null;
  }

  /** The class, its superclasses from the nearest, then its interfaces. One that cannot be read is listed without its own. */
  Set<String> ancestryOf(String name) {
    return ancestries.computeIfAbsent(name, this::findAncestry);
  }

  private Set<String> findAncestry(String name) {
    Set<String> ancestry = new LinkedHashSet<>();
    Deque<String> waiting = new ArrayDeque<>();
    waiting.add(name);
    while (!waiting.isEmpty()) {
      String next = waiting.removeFirst();
      ClassFile file = ancestry.add(next) ? fileOf(next) : null;
      if (file != null) {
        waiting.addAll(file.interfaces);
        if (file.superName != null) {
          waiting.addFirst(file.superName);
        }
      }
    }
    return ancestry;
  }

  /** The address of the jar or folder that holds it, or null. */
  private String originOf(String name) {
    if (!has(name)) {
      return null;
    }
    String address = urlOf(name).toString();
    int jarEnd = address.lastIndexOf("!/");
    return address.substring(0, jarEnd >= 0 ? jarEnd : Math.max(0, address.length() - (name + ".class").length()));
  }

  private URL urlOf(String name) {
    return urls.computeIfAbsent(name, this::find).orElse(null);
  }

  private Optional<URL> find(String name) {
    budget.checkTime();
    try {
      return Optional.ofNullable(loader.getResource(name + ".class"));
    } catch (IllegalArgumentException notAName) {
      return Optional.empty();
    }
  }

  private Optional<ClassFile> parse(String name) {
    if (!has(name)) {
      return Optional.empty();
    }
    boolean withCode = isJobCode(name);
    try (InputStream in = urlOf(name).openStream()) {
      return Optional.of(new ClassFile(name, readAll(in, MOST_FILE_BYTES), withCode));
    } catch (IOException | SecurityException unreadable) {
      return Optional.empty();
    }
  }

  static byte[] readAll(InputStream in, int mostBytes) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    byte[] buffer = new byte[8192];
    for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
      if (all.size() + count > mostBytes) {
        throw new IOException("it is longer than " + mostBytes + " bytes");
      }
      all.write(buffer, 0, count);
    }
    return all.toByteArray();
  }
}
