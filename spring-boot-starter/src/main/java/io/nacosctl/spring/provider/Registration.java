package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.nacos.Session;

/** An instance as the application's Nacos client holds it. */
public interface Registration {
  /** The very object that the client will register after a reconnect, or null if none. */
  Instance current(Session session);

  void register(Instance instance, Session session) throws NacosException;

  void deregister(Instance instance, Session session) throws NacosException;

  /** Changes a trial registration, which is unhealthy already, so that no consumer calls it. */
  default void makeUncallable(Instance trial) {}
}
