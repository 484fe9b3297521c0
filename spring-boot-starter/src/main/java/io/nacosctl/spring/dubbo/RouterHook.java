package io.nacosctl.spring.dubbo;

import org.apache.dubbo.common.URL;
import org.apache.dubbo.common.extension.Activate;
import org.apache.dubbo.common.utils.Holder;
import org.apache.dubbo.rpc.Invocation;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.cluster.router.RouterSnapshotNode;
import org.apache.dubbo.rpc.cluster.router.state.AbstractStateRouter;
import org.apache.dubbo.rpc.cluster.router.state.BitList;
import org.apache.dubbo.rpc.cluster.router.state.StateRouter;
import org.apache.dubbo.rpc.cluster.router.state.StateRouterFactory;

/** Routes nothing. It sees each call read the list, so that no invoker is closed under a choice. */
@Activate
public final class RouterHook implements StateRouterFactory {
  static {
    Extensions.requireRecentDubbo();
  }

  @Override
  public <T> StateRouter<T> getRouter(Class<T> type, URL url) {
    DubboProcess process = Extensions.process(url);
    return new AbstractStateRouter<T>(url) {
      @Override
      protected BitList<Invoker<T>> doRoute(
          BitList<Invoker<T>> invokers,
          URL consumer,
          Invocation invocation,
          boolean explain,
          Holder<RouterSnapshotNode<T>> node,
          Holder<String> message) {
        if (process != null && !invokers.isEmpty()) {
          process.consumers.choosing();
        }
        return invokers;
      }
    };
  }
}
