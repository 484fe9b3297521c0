package io.nacosctl.spring.dubbo;

import org.apache.dubbo.common.extension.Activate;
import org.apache.dubbo.rpc.Exporter;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.Protocol;

/** The innermost wrapper, so that it counts a call before the application's filters see it. */
@Activate(order = Integer.MAX_VALUE)
public final class ExportHook extends ProtocolHook {
  public ExportHook(Protocol protocol) {
    super(protocol);
  }

  @Override
  public <T> Exporter<T> export(Invoker<T> invoker) {
    DubboProcess process = Extensions.process(invoker.getUrl());
    return super.export(
        process == null ? invoker : ServingInvoker.around(invoker, process.exports));
  }
}
