package io.nacosctl.spring.nacos;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.NamingService;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Part;

/**
 * A previewed instance's signal. It lasts as long as the connection, so a consumer that starts
 * later finds it too.
 */
final class Offer {
  static final String KEY = "preview";

  private final String service;
  private NamingService postedOn;
  private Instance posted;

  Offer(Names names) {
    service = names.signals();
  }

  /** Null withdraws it. */
  void keep(String signal, Session session) throws NacosException {
    if (postedOn != session.naming) {
      posted = null;
    }
    if (posted != null && !posted.getMetadata().get(KEY).equals(signal)) {
      session.naming.deregisterInstance(service, Names.GROUP, posted);
      posted = null;
    }
    if (posted == null && signal != null) {
      // An address of its own, because r-nacos keeps an address's first metadata.
      Instance instance = Part.blank(Names.newProcessId());
      instance.addMetadata(KEY, signal);
      // Noted first: the client itself repeats a registration that fails.
      posted = instance;
      postedOn = session.naming;
      session.naming.registerInstance(service, Names.GROUP, instance);
    }
  }
}
