package io.nacosctl.spring.dubbo;

import java.util.function.Consumer;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.rpc.AsyncRpcResult;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.Result;

abstract class ForwardingInvoker<T> implements Invoker<T> {
  final Invoker<T> own;

  ForwardingInvoker(Invoker<T> own) {
    this.own = own;
  }

  /** Runs {@code then} when the call has ended, with its exception or with null. */
  static void whenAnswered(Result result, Consumer<Throwable> then) {
    if (result instanceof AsyncRpcResult) {
      ((AsyncRpcResult) result)
          .getResponseFuture()
          .whenComplete((answer, e) -> then.accept(answer == null ? e : answer.getException()));
    } else {
      then.accept(result == null ? null : result.getException());
    }
  }

  @Override
  public Class<T> getInterface() {
    return own.getInterface();
  }

  @Override
  public URL getUrl() {
    return own.getUrl();
  }

  @Override
  public boolean isAvailable() {
    return own.isAvailable();
  }

  @Override
  public void destroy() {
    own.destroy();
  }

  @Override
  public String toString() {
    return own.toString();
  }
}
