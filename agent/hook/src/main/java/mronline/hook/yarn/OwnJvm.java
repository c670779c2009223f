package mronline.hook.yarn;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The memory of the ApplicationMaster's own process. */
public final class OwnJvm implements MemoryWatch.Memory {
  private static final Pattern RESIDENT_LINE = Pattern.compile("VmRSS:\\s*(\\d+) kB");
  private static final Pattern HEAP_OPTION = Pattern.compile("-XX:.*|-Xm[sn].*");
  /** Those that are known to leave G1 free to give its heap back. */
  private static final Pattern HARMLESS_OPTION =
      Pattern.compile(
          "-XX:[+-]?(UseG1GC|MaxHeapSize|HeapDump\\w+|\\w*OnOutOfMemoryError|OnError|ErrorFile|Print\\w+|IgnoreUnrecognizedVMOptions|Tiered\\w+"
              + "|SharedArchiveFile|MaxMetaspaceSize|MaxDirectMemorySize|\\w*GCThreads|UsePerfData|PerfDisableSharedMem|OmitStackTraceInFastThrow)(=.*)?",
          Pattern.DOTALL);

  /** Whether a collection makes the process shrink to about what it holds. Only G1's does, and only with no least heap. */
  public static boolean givesMemoryBack() {
    boolean usesG1 = ManagementFactory.getGarbageCollectorMXBeans().stream().anyMatch(collector -> collector.getName().startsWith("G1 "));
    return usesG1
        && ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .allMatch(option -> !HEAP_OPTION.matcher(option).matches() || HARMLESS_OPTION.matcher(option).matches());
  }

  @Override
  public long residentMb() {
    try {
      Matcher line = RESIDENT_LINE.matcher(new String(Files.readAllBytes(Paths.get("/proc/self/status")), StandardCharsets.US_ASCII));
      line.find();
      return Long.parseLong(line.group(1)) >> 10;
    } catch (IOException problem) {
      throw new UncheckedIOException(problem);
    }
  }

  @Override
  public void collect() {
    HotSpotDiagnosticMXBean jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    // Left to itself, G1 keeps over three times what is live.
    jvm.setVMOption("MinHeapFreeRatio", "20");
    jvm.setVMOption("MaxHeapFreeRatio", "40");
    System.gc();
  }
}
