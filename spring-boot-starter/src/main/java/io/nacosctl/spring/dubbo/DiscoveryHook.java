package io.nacosctl.spring.dubbo;

import org.apache.dubbo.common.URL;
import org.apache.dubbo.registry.client.ServiceDiscovery;
import org.apache.dubbo.registry.client.ServiceDiscoveryFactory;

/** Dubbo's extension point around the registries of the application level. */
public final class DiscoveryHook implements ServiceDiscoveryFactory {
  static {
    Extensions.requireRecentDubbo();
  }

  private final ServiceDiscoveryFactory factory;

  public DiscoveryHook(ServiceDiscoveryFactory factory) {
    this.factory = factory;
  }

  @Override
  public ServiceDiscovery getServiceDiscovery(URL url) {
    ServiceDiscovery discovery = factory.getServiceDiscovery(url);
    DubboProcess process = Extensions.process(url);
    if (process != null && DubboClient.isNacos(discovery)) {
      process.join(discovery, url, discovery);
    }
    return discovery;
  }
}
