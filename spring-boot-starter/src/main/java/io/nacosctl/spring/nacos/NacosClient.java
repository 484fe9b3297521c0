package io.nacosctl.spring.nacos;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.NamingMaintainService;
import com.alibaba.nacos.api.naming.NamingService;
import java.util.Properties;

/** A Nacos client of the application's own, as its framework holds it. */
public interface NacosClient {
  /** May make the client, and so wait for Nacos. */
  NamingService naming();

  /** Null where {@link #naming} would have to make one. */
  NamingService existing();

  /** A copy of what it was made from. */
  Properties properties();

  /** This process's address, for people. */
  String host();

  @SuppressWarnings("deprecation")
  NamingMaintainService maintainer() throws NacosException;
}
