package extras;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Collections;

/**
 * Prints how many starters each class loader has, without the cost of starting Spring. Each
 * argument is a class path that gets a loader of its own, as a servlet container gives a WAR.
 */
public class Probe {
  public static void main(String[] classPaths) throws Exception {
    ClassLoader system = ClassLoader.getSystemClassLoader();
    for (String classPath : classPaths) {
      String[] paths = classPath.split(":");
      URL[] urls = new URL[paths.length];
      for (int i = 0; i < urls.length; i++) {
        urls[i] = Path.of(paths[i]).toUri().toURL();
      }
      try (URLClassLoader loader = new URLClassLoader(urls, system)) {
        loader.loadClass("org.springframework.boot.SpringApplication");
        System.out.println("application: " + starters(loader));
      }
    }
    System.out.println("system: " + starters(system));
    for (String name : new String[] {"java.net", "jdk.internal.loader"}) {
      if (Object.class.getModule().isOpen(name, Probe.class.getModule())) {
        System.out.println("opened: " + name);
      }
    }
  }

  private static int starters(ClassLoader loader) throws Exception {
    String name = "io.nacosctl.spring.NacosctlAutoConfiguration";
    int copies = Collections.list(loader.getResources(name.replace('.', '/') + ".class")).size();
    if (copies > 0 && loader.loadClass(name).getClassLoader() != loader) {
      throw new IllegalStateException("the starter cannot see the application's libraries");
    }
    return copies;
  }
}
