package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.naming.pojo.Instance;

final class Identities {
  private Identities() {}

  static Identity of(String namespace, String service, int port) {
    Instance instance = new Instance();
    instance.setIp("127.0.0.1");
    instance.setPort(port);
    return new Identity(namespace, "DEFAULT_GROUP", service, instance, null);
  }
}
