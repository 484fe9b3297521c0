package io.nacosctl.spring.dubbo;

import java.util.List;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.rpc.Exporter;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.Protocol;
import org.apache.dubbo.rpc.ProtocolServer;

/**
 * Passes everything on. Unlike a filter, a protocol's wrapper cannot be turned off by a setting.
 */
abstract class ProtocolHook implements Protocol {
  static {
    Extensions.requireRecentDubbo();
  }

  private final Protocol protocol;

  ProtocolHook(Protocol protocol) {
    this.protocol = protocol;
  }

  @Override
  public <T> Exporter<T> export(Invoker<T> invoker) {
    return protocol.export(invoker);
  }

  @Override
  public <T> Invoker<T> refer(Class<T> type, URL url) {
    return protocol.refer(type, url);
  }

  @Override
  public int getDefaultPort() {
    return protocol.getDefaultPort();
  }

  @Override
  public List<ProtocolServer> getServers() {
    return protocol.getServers();
  }

  @Override
  public void destroy() {
    protocol.destroy();
  }
}
