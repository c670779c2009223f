package mronline.hook.task;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClassArchiveTest {
  @TempDir Path folder;

  /** Ends a task's container with this shell in the writer's place, and says whether later tasks find an archive. */
  private boolean offersArchive(String writer, long exitTimeoutMs) throws Exception {
    Path java = Files.write(folder.resolve("java"), ("#!/bin/sh\n" + writer).getBytes(StandardCharsets.UTF_8));
    assertTrue(java.toFile().setExecutable(true));
    Files.createFile(folder.resolve("jars.new"));
    String script = ClassArchive.script(java.toString(), folder.toString(), "hadoop.jar", exitTimeoutMs);
    Files.write(folder.resolve("mronline-archive.sh"), script.getBytes(StandardCharsets.UTF_8));
    Process container = new ProcessBuilder("bash", "-c", "true" + ClassArchive.AFTER_TASK).directory(folder.toFile()).start();
    assertEquals(0, container.waitFor());
    return Files.exists(folder.resolve("jars"));
  }

  @Test
  void aFinishedArchiveIsOffered() throws Exception {
    assertTrue(offersArchive("true", 600_000));
  }

  @Test
  void aSlowWriterIsGivenUpAndTheContainerEndsWell() throws Exception {
    assertFalse(offersArchive("exec sleep 60", 0));
  }
}
