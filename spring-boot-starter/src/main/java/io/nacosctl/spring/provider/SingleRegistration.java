package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.nacos.Session;

/** The only instance that its client has in its service, as with Spring Cloud. */
final class SingleRegistration implements Registration {
  private final Identity identity;

  SingleRegistration(Identity identity) {
    this.identity = identity;
  }

  @Override
  public Instance current(Session session) {
    return session.registration(identity.service, identity.group);
  }

  @Override
  public void register(Instance instance, Session session) throws NacosException {
    session.naming.registerInstance(identity.service, identity.group, instance);
  }

  @Override
  public void deregister(Instance instance, Session session) throws NacosException {
    session.naming.deregisterInstance(identity.service, identity.group, instance);
  }
}
