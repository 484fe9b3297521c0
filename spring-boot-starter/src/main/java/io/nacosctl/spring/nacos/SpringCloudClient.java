package io.nacosctl.spring.nacos;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.cloud.nacos.NacosServiceManager;
import com.alibaba.nacos.api.naming.NamingMaintainService;
import com.alibaba.nacos.api.naming.NamingService;
import io.nacosctl.spring.support.Fields;
import java.util.Properties;

/** The client of Spring Cloud Alibaba. */
public final class SpringCloudClient implements NacosClient {
  private final NacosDiscoveryProperties discovery;
  private final NacosServiceManager manager;

  public SpringCloudClient(NacosDiscoveryProperties discovery, NacosServiceManager manager) {
    this.discovery = discovery;
    this.manager = manager;
  }

  /** Spring Cloud Alibaba replaces the client whenever it deregisters, so it is never kept. */
  @Override
  @SuppressWarnings("deprecation")
  public NamingService naming() {
    try {
      return manager.getNamingService();
    } catch (NoSuchMethodError olderRelease) {
      return manager.getNamingService(properties());
    }
  }

  @Override
  public NamingService existing() {
    return (NamingService) Fields.find(manager, "namingService");
  }

  @Override
  public Properties properties() {
    return discovery.getNacosProperties();
  }

  @Override
  public String host() {
    return discovery.getIp();
  }

  @Override
  @SuppressWarnings("deprecation")
  public NamingMaintainService maintainer() {
    return manager.getNamingMaintainService(properties());
  }
}
