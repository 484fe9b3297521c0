package io.nacosctl.spring.consumer;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import io.nacosctl.spring.NacosctlProperties;
import io.nacosctl.spring.nacos.Companion;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.ApplicationContext;

/** The services that this process calls or watches. */
final class Dependencies {
  private final ApplicationContext context;
  private final Map<String, Dependency> called = new ConcurrentHashMap<>();
  private final Map<String, Dependency> all = new ConcurrentHashMap<>();

  /** Bean post-processors need this object, so it asks for other beans only when it is used. */
  Dependencies(ApplicationContext context) {
    this.context = context;
  }

  /** A service in the application's own group. */
  Dependency get(String service) {
    Dependency known = called.get(service);
    if (known == null) {
      known = get(context.getBean(NacosDiscoveryProperties.class).getGroup(), service);
      called.put(service, known);
    }
    return known;
  }

  Dependency get(String group, String service) {
    // These may create beans, so not under the map's lock.
    Companion companion = context.getBean(Companion.class);
    long standing = context.getBean(NacosctlProperties.class).getStandingStreamAfter().toMillis();
    String avoided = KnownClasses.avoidedLabel(context);
    return all.computeIfAbsent(
        group + "@@" + service,
        name -> new Dependency(companion, group, service, standing, avoided));
  }
}
