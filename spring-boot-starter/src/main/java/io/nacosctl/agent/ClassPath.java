package io.nacosctl.agent;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.Map;
import java.util.Set;

/**
 * Appends a URL to a class loader.
 *
 * <p>The JDK's public way takes only a whole jar file, and only for the system class loader. That
 * would need a temporary file, which a read-only container cannot write and a cleaner may delete.
 */
public final class ClassPath {
  private ClassPath() {}

  /**
   * Works through a second copy of this class, in a class loader of its own. The JDK is opened to
   * that copy alone, so the application gains no access that it did not have.
   */
  static void append(ClassLoader loader, URL url, Instrumentation instrumentation)
      throws IOException, ReflectiveOperationException {
    URL[] jar = {ClassPath.class.getProtectionDomain().getCodeSource().getLocation()};
    try (URLClassLoader apart = new URLClassLoader(jar, Instrumentation.class.getClassLoader())) {
      apart
          .loadClass(ClassPath.class.getName())
          .getMethod("appendHere", ClassLoader.class, URL.class, Instrumentation.class)
          .invoke(null, loader, url, instrumentation);
    } catch (InvocationTargetException e) {
      throw new IOException("cannot extend " + loader.getClass().getName() + ": " + e.getCause());
    }
  }

  public static void appendHere(ClassLoader loader, URL url, Instrumentation instrumentation)
      throws ReflectiveOperationException {
    if (loader instanceof URLClassLoader) {
      addUrl(URLClassLoader.class, loader, url, instrumentation);
      return;
    }
    // From Java 9 on, the system class loader keeps its URLs in this field.
    Class<?> builtIn = Class.forName("jdk.internal.loader.BuiltinClassLoader");
    open(builtIn, instrumentation);
    Field urls = builtIn.getDeclaredField("ucp");
    urls.setAccessible(true);
    addUrl(urls.getType(), urls.get(loader), url, instrumentation);
  }

  private static void addUrl(Class<?> type, Object target, URL url, Instrumentation instrumentation)
      throws ReflectiveOperationException {
    open(type, instrumentation);
    Method add = type.getDeclaredMethod("addURL", URL.class);
    add.setAccessible(true);
    add.invoke(target, url);
  }

  /** As --add-opens does. By reflection, since this is compiled for Java 8. */
  private static void open(Class<?> type, Instrumentation instrumentation)
      throws ReflectiveOperationException {
    Method moduleOf;
    try {
      moduleOf = Class.class.getMethod("getModule");
    } catch (NoSuchMethodException java8) {
      return;
    }
    Set<?> none = Collections.emptySet();
    Map<?, ?> nothing = Collections.emptyMap();
    Set<Object> here = Collections.singleton(moduleOf.invoke(ClassPath.class));
    Map<?, ?> opens = Collections.singletonMap(type.getPackage().getName(), here);
    Class<?> module = moduleOf.getReturnType();
    Instrumentation.class
        .getMethod("redefineModule", module, Set.class, Map.class, Map.class, Set.class, Map.class)
        .invoke(instrumentation, moduleOf.invoke(type), none, nothing, opens, none, nothing);
  }
}
