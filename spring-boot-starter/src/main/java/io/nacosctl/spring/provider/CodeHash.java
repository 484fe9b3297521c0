package io.nacosctl.spring.provider;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Enumeration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.CRC32;
import org.springframework.util.ResourceUtils;
import org.springframework.util.StringUtils;

/**
 * A hash of the code on a class path, whatever its order, its place on disk and its files' times. A
 * jar already lists a checksum for each entry, so nothing is unpacked.
 */
final class CodeHash {
  /** A folder on the class path may be the root of a whole disk. */
  private static final int MOST_FILES = 50_000;

  private final Set<File> roots = new HashSet<>();
  private int files;
  private long sum;

  private CodeHash() {}

  static String of(Collection<File> classPath) throws IOException {
    CodeHash hash = new CodeHash();
    for (File root : classPath) {
      hash.addRoot(root);
    }
    if (hash.sum == 0) {
      throw new IOException("there is no code on the class path");
    }
    return String.format("%012x", hash.sum >>> 16);
  }

  /** With what a launcher or a servlet container has added to the JVM's own. */
  static List<File> classPath(ClassLoader application) throws IOException {
    List<File> roots = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path", "").split(File.pathSeparator)) {
      roots.add(new File(entry));
    }
    ClassLoader system = ClassLoader.getSystemClassLoader();
    for (ClassLoader each = application; each != null && each != system; each = each.getParent()) {
      if (each instanceof URLClassLoader) {
        for (URL url : ((URLClassLoader) each).getURLs()) {
          addIfFile(url, roots);
        }
      }
    }
    return roots;
  }

  private static void addIfFile(URL url, List<File> roots) throws IOException {
    String text = url.toString();
    // Spring Boot's launcher writes a jar on disk as jar:file:/lib/a.jar!/
    boolean wholeJar = text.startsWith("jar:file:") && text.indexOf("!/") == text.length() - 2;
    URL file = wholeJar ? ResourceUtils.extractJarFileURL(url) : url;
    if (ResourceUtils.URL_PROTOCOL_FILE.equals(file.getProtocol())) {
      roots.add(ResourceUtils.getFile(file));
    }
  }

  private void addRoot(File root) throws IOException {
    if (!roots.add(root.getCanonicalFile())) {
      return;
    }
    if (root.isDirectory()) {
      addFolder(root, "");
    } else if (root.isFile() && isApplicationJar(root.getName())) {
      addJar(root);
    }
  }

  /** A newer agent in the base image does not make another build. */
  private static boolean isApplicationJar(String name) {
    return name.matches("(?!nacosctl-).*\\.[jw]ar");
  }

  private void addJar(File file) throws IOException {
    try (JarFile jar = new JarFile(file, false)) {
      for (Enumeration<JarEntry> all = jar.entries(); all.hasMoreElements(); ) {
        JarEntry entry = all.nextElement();
        if (!entry.isDirectory() && !describesTheBuildMachine(entry.getName())) {
          add(entry.getName(), entry.getCrc());
        }
      }
      Manifest manifest = jar.getManifest();
      String linked =
          manifest == null
              ? null
              : manifest.getMainAttributes().getValue(Attributes.Name.CLASS_PATH);
      for (String path : StringUtils.tokenizeToStringArray(linked, " ")) {
        List<File> found = new ArrayList<>();
        addIfFile(new URL(file.toURI().toURL(), path), found);
        for (File each : found) {
          addRoot(each);
        }
      }
    }
  }

  private static boolean describesTheBuildMachine(String entry) {
    return entry.equals(JarFile.MANIFEST_NAME) || entry.startsWith("META-INF/maven/");
  }

  /** Only classes and SQL mappers, since such a folder often holds a host's settings and logs. */
  private void addFolder(File folder, String prefix) throws IOException {
    File[] children = folder.listFiles();
    for (File child : children == null ? new File[0] : children) {
      if (++files > MOST_FILES) {
        throw new IOException("there are too many files in the folders on the class path");
      }
      String name = prefix + child.getName();
      if (child.isDirectory()) {
        addFolder(child, name + "/");
      } else if (name.endsWith(".class") || name.endsWith("Mapper.xml")) {
        CRC32 checksum = new CRC32();
        checksum.update(Files.readAllBytes(child.toPath()));
        add(name, checksum.getValue());
      }
    }
  }

  private void add(String name, long checksum) {
    sum += new SplittableRandom((long) name.hashCode() << 32 ^ checksum).nextLong();
  }
}
