package io.nacosctl.spring.dubbo;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.NamingMaintainFactory;
import com.alibaba.nacos.api.naming.NamingMaintainService;
import com.alibaba.nacos.api.naming.NamingService;
import io.nacosctl.spring.nacos.NacosClient;
import java.util.Properties;
import org.apache.dubbo.common.utils.NetUtils;

/** A Nacos client that was made from the settings of one of Dubbo's registries. */
@SuppressWarnings("deprecation")
final class Connection implements NacosClient {
  private final NamingService naming;
  private final Properties properties;
  private final String host = NetUtils.getLocalHost();
  private NamingMaintainService maintainer;

  Connection(NamingService naming, Properties properties) {
    this.naming = naming;
    this.properties = properties;
  }

  @Override
  public NamingService naming() {
    return naming;
  }

  @Override
  public NamingService existing() {
    return naming;
  }

  @Override
  public Properties properties() {
    return (Properties) properties.clone();
  }

  @Override
  public String host() {
    return host;
  }

  @Override
  public synchronized NamingMaintainService maintainer() throws NacosException {
    if (maintainer == null) {
      maintainer = NamingMaintainFactory.createMaintainService(properties());
    }
    return maintainer;
  }
}
