package io.nacosctl.spring.dubbo;

import org.apache.dubbo.common.URL;
import org.apache.dubbo.registry.ListenerRegistryWrapper;
import org.apache.dubbo.registry.Registry;
import org.apache.dubbo.registry.RegistryFactory;

/** Dubbo's extension point around the registries of the interface level. */
public final class RegistryHook implements RegistryFactory {
  static {
    Extensions.requireRecentDubbo();
  }

  private final RegistryFactory factory;

  public RegistryHook(RegistryFactory factory) {
    this.factory = factory;
  }

  @Override
  public Registry getRegistry(URL url) {
    Registry registry = factory.getRegistry(url);
    DubboProcess process = Extensions.process(url);
    if (process != null) {
      Registry own =
          registry instanceof ListenerRegistryWrapper
              ? ((ListenerRegistryWrapper) registry).getRegistry()
              : registry;
      if (DubboClient.isNacos(own)) {
        process.join(own, own.getUrl(), null);
      }
    }
    return registry;
  }
}
