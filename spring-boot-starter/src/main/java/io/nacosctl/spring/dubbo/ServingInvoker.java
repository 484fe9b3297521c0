package io.nacosctl.spring.dubbo;

import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.provider.RpcInstance;
import io.nacosctl.spring.support.Threads;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.rpc.Invocation;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.Result;
import org.apache.dubbo.rpc.RpcContext;

/** Counts the calls that one exported interface serves on one port. */
final class ServingInvoker<T> extends ForwardingInvoker<T> {
  private static final ScheduledExecutorService STREAMS = Threads.pool("dubbo-streams", 1);
  private static final long STREAM_POLL_MS = 250;

  private final Exports exports;
  private final String key;
  private final boolean hasStreams;

  private ServingInvoker(Invoker<T> own, Exports exports) {
    super(own);
    this.exports = exports;
    this.key = Exports.key(own.getUrl());
    this.hasStreams = Streams.areCarriedBy(own.getUrl());
  }

  /** Dubbo's own services, such as metadata and health, are management and count nowhere. */
  static <T> Invoker<T> around(Invoker<T> own, Exports exports) {
    URL url = own.getUrl();
    boolean local = url.getProtocol().equals("injvm") || url.getProtocol().endsWith("registry");
    boolean counted =
        !local
            && !url.getOrDefaultModuleModel().isInternal()
            && !url.getParameter("is_callback_service", false);
    return counted ? new ServingInvoker<>(own, exports) : own;
  }

  @Override
  public Result invoke(Invocation invocation) {
    // Taken out, or Dubbo would pass it on with the calls that this one makes.
    Object attachment = invocation.getObjectAttachment(CallerAttachment.NAME);
    if (attachment != null) {
      invocation.getObjectAttachments().remove(CallerAttachment.NAME);
    }
    Object stream = hasStreams ? Streams.observer(invocation) : null;
    String header = attachment instanceof String ? (String) attachment : null;
    List<RpcInstance.Call> calls = exports.begin(key, header, ServingInvoker::peer, stream != null);
    Result result;
    try {
      result = own.invoke(invocation);
    } catch (RuntimeException | Error e) {
      finish(calls, e, null);
      throw e;
    }
    whenAnswered(result, e -> finish(calls, e, stream));
    return result;
  }

  private static void finish(List<RpcInstance.Call> calls, Throwable exception, Object stream) {
    boolean declared = exception instanceof Exception && !(exception instanceof RuntimeException);
    calls.forEach(call -> call.count(exception != null && !declared, declared));
    endAfter(exception == null ? stream : null, calls);
  }

  private static void endAfter(Object stream, List<RpcInstance.Call> calls) {
    if (stream == null || Streams.hasEnded(stream)) {
      calls.forEach(RpcInstance.Call::end);
    } else {
      STREAMS.schedule(() -> endAfter(stream, calls), STREAM_POLL_MS, TimeUnit.MILLISECONDS);
    }
  }

  private static String peer() {
    InetSocketAddress remote = RpcContext.getServiceContext().getRemoteAddress();
    if (remote == null) {
      return Names.MORE;
    }
    return remote.isUnresolved() ? remote.getHostString() : remote.getAddress().getHostAddress();
  }
}
