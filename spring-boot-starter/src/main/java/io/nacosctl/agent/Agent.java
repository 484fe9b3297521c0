package io.nacosctl.agent;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.net.URL;
import java.security.ProtectionDomain;

/**
 * Gives an unchanged Spring Boot application the starter, by adding it to the class loader that
 * holds Spring Boot. It rewrites no classes.
 *
 * <p>The JVM puts this jar on the system class path, where the starter could not see the libraries
 * of a fat jar. So the starter lies in a folder of this jar, in which no class loader looks
 * unasked.
 */
public final class Agent implements ClassFileTransformer {
  private static final String STARTER_FOLDER = "META-INF/nacosctl-starter/";

  private static final String BOOT = "org/springframework/boot/SpringApplication";
  private static final String BOOT_2_3 = "org/springframework/boot/availability/ReadinessState";
  private static final String NACOS_DISCOVERY = "com/alibaba/cloud/nacos/NacosDiscoveryProperties";
  private static final String NACOS_MANAGER = "com/alibaba/cloud/nacos/NacosServiceManager";
  private static final String DUBBO_WITH_NACOS =
      "org/apache/dubbo/registry/nacos/NacosConnectionManager";
  private static final String NACOS_CLIENT = "com/alibaba/nacos/api/NacosFactory";
  private static final String STARTER = "io/nacosctl/spring/NacosctlAutoConfiguration";

  private final Instrumentation instrumentation;

  private Agent(Instrumentation instrumentation) {
    this.instrumentation = instrumentation;
  }

  public static void premain(String options, Instrumentation instrumentation) {
    if (options != null && !options.isEmpty()) {
      say("ignored '" + options + "': it takes no options. Set the starter's as Spring properties");
    }
    Agent agent = new Agent(instrumentation);
    ClassLoader system = ClassLoader.getSystemClassLoader();
    if (has(system, BOOT)) {
      agent.offerStarter(system);
    } else {
      instrumentation.addTransformer(agent);
    }
  }

  /** Only learns which class loader holds Spring Boot. Null leaves every class as it is. */
  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
    if (BOOT.equals(name) && loader != null && redefined == null) {
      // A fat jar is the JVM's only application. A servlet container may load more.
      if (loader.getClass().getName().startsWith("org.springframework.boot.loader.")) {
        instrumentation.removeTransformer(this);
      }
      offerStarter(loader);
    }
    return null;
  }

  /** Never throws, since an exception in an agent would keep the application from starting. */
  private void offerStarter(ClassLoader loader) {
    try {
      boolean byDubbo = has(loader, DUBBO_WITH_NACOS) && has(loader, NACOS_CLIENT);
      if (!has(loader, NACOS_DISCOVERY) && !byDubbo) {
        return;
      }
      String obstacle = obstacle(loader);
      if (obstacle != null) {
        say("added nothing: " + obstacle);
        return;
      }
      URL jar = Agent.class.getProtectionDomain().getCodeSource().getLocation();
      ClassPath.append(loader, new URL("jar:" + jar + "!/" + STARTER_FOLDER), instrumentation);
      say(
          has(loader, STARTER)
              ? "added the starter " + Agent.class.getPackage().getImplementationVersion()
              : "added nothing: " + loader.getClass().getName() + " cannot read " + jar);
    } catch (Exception | LinkageError e) {
      say("added nothing, so add the starter as a dependency: " + e);
    }
  }

  private static String obstacle(ClassLoader loader) {
    if (has(loader, STARTER)) {
      return "the application has the starter already";
    }
    if (!has(loader, BOOT_2_3) || has(loader, NACOS_DISCOVERY) && !has(loader, NACOS_MANAGER)) {
      return "the starter needs Spring Boot 2.3 and Spring Cloud Alibaba 2.2.2, or later ones";
    }
    if (Boolean.getBoolean("spring.aot.enabled")) {
      return "with spring.aot.enabled the build decides the beans, so add the starter to the build";
    }
    return null;
  }

  private static boolean has(ClassLoader loader, String className) {
    return loader.getResource(className + ".class") != null;
  }

  /** The application's logging is not set up yet, and must not be set up by an agent. */
  private static void say(String text) {
    System.err.println("nacosctl agent " + text);
  }
}
