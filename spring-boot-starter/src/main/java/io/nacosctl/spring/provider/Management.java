package io.nacosctl.spring.provider;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** Tells probes and scrapes, which go on while an instance is offline, from calls. */
final class Management {
  private static final List<String> PROBES =
      Arrays.asList("/health", "/healthz", "/livez", "/readyz", "/metrics");

  private final Environment environment;
  private final List<String> prefixes = new ArrayList<>();
  private volatile int port = -1;

  Management(Environment environment, List<String> ownPaths) {
    this.environment = environment;
    String servlet = trimmed(environment.getProperty("spring.mvc.servlet.path", ""));
    String base =
        trimmed(environment.getProperty("management.endpoints.web.base-path", "/actuator"));
    if (!base.isEmpty()) {
      prefixes.add(servlet + base);
    }
    ownPaths.stream()
        .map(Management::trimmed)
        .filter(path -> !path.isEmpty())
        .forEach(prefixes::add);
  }

  /** The ports are known only once the servers listen. */
  void findPort() {
    int management = environment.getProperty("local.management.port", Integer.class, -1);
    port =
        management == environment.getProperty("local.server.port", Integer.class, -1)
            ? -1
            : management;
  }

  boolean hasOwnPort() {
    return port > 0;
  }

  boolean isOwnPort(int localPort) {
    return localPort == port;
  }

  /** The application's part of {@code path} begins at {@code start}. */
  boolean covers(String path, int start, UnaryOperator<String> headers) {
    for (int i = 0; i < PROBES.size(); i++) {
      if (path.length() - start == PROBES.get(i).length()
          && path.startsWith(PROBES.get(i), start)) {
        return true;
      }
    }
    for (int i = 0; i < prefixes.size(); i++) {
      int end = start + prefixes.get(i).length();
      if (path.startsWith(prefixes.get(i), start)
          && (end == path.length() || path.charAt(end) == '/')) {
        return true;
      }
    }
    // The second is how Spring Boot Admin polls, wherever the endpoints are.
    return String.valueOf(headers.apply("User-Agent")).startsWith("kube-probe/")
        || String.valueOf(headers.apply("Accept"))
            .startsWith("application/vnd.spring-boot.actuator");
  }

  /** With a slash before it and none after; empty for the root. */
  private static String trimmed(String path) {
    return StringUtils.trimTrailingCharacter(
        "/" + StringUtils.trimLeadingCharacter(path.trim(), '/'), '/');
  }
}
