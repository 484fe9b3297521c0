package io.nacosctl.spring.provider;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CodeHashTest {
  @TempDir Path disk;

  private File jar(String path, long time, String entry, String content) throws IOException {
    Path file = disk.resolve(path);
    Files.createDirectories(file.getParent());
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(file))) {
      ZipEntry first = new ZipEntry(entry);
      first.setTime(time);
      zip.putNextEntry(first);
      zip.write(content.getBytes(UTF_8));
    }
    return file.toFile();
  }

  private static String hash(File... classPath) throws IOException {
    return CodeHash.of(Arrays.asList(classPath));
  }

  @Test
  void theSameCodeIsTheSameBuildOnEveryHost() throws IOException {
    assertEquals(
        hash(jar("a/app.jar", 0, "A.class", "1"), jar("a/lib.jar", 0, "B.class", "2")),
        hash(
            jar("b/lib.jar", 1L << 40, "B.class", "2"),
            jar("b/orders.jar", 1L << 40, "A.class", "1"),
            jar("b/nacosctl-agent.jar", 0, "Agent.class", "3"),
            disk.resolve("absent.jar").toFile()));
  }

  @Test
  void oneByteOfALinkedJarMakesAnotherBuild() throws IOException {
    File thin = jar("app.jar", 0, "META-INF/MANIFEST.MF", "Class-Path: lib/a.jar app.jar\n");
    jar("lib/a.jar", 0, "A.class", "1");
    String before = hash(thin);
    jar("lib/a.jar", 0, "A.class", "2");
    assertNotEquals(before, hash(thin));
  }

  @Test
  void inAFolderClassesCountAndSettingsDoNot() throws IOException {
    Path code = Files.createDirectories(disk.resolve("shop")).resolve("A.class");
    Files.write(code, new byte[] {1});
    String before = hash(disk.toFile());
    Files.write(disk.resolve("application.yml"), new byte[] {1});
    assertEquals(before, hash(disk.toFile()));
    Files.write(code, new byte[] {2});
    assertNotEquals(before, hash(disk.toFile()));
  }

  @Test
  void noCodeGivesNoId() {
    assertThrows(IOException.class, () -> hash(disk.toFile()));
  }
}
