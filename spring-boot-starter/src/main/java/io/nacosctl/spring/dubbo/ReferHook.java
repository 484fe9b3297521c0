package io.nacosctl.spring.dubbo;

import org.apache.dubbo.common.URL;
import org.apache.dubbo.common.extension.Activate;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.Protocol;

/** The outermost wrapper, so that Dubbo's directory holds, calls and destroys what it returns. */
@Activate(order = Integer.MIN_VALUE)
public final class ReferHook extends ProtocolHook {
  public ReferHook(Protocol protocol) {
    super(protocol);
  }

  @Override
  public <T> Invoker<T> refer(Class<T> type, URL url) {
    Invoker<T> invoker = super.refer(type, url);
    DubboProcess process = Extensions.process(url);
    return process == null ? invoker : process.consumers.adopt(invoker, url);
  }
}
