package io.nacosctl.spring.dubbo;

import io.nacosctl.spring.support.Threads;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.rpc.Invocation;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.Result;
import org.apache.dubbo.rpc.RpcException;

/**
 * The way from one reference to one provider. Dubbo destroys it when the provider leaves the list,
 * which would cut its calls. Here that waits for them, and until then the report has it as busy.
 */
final class CallingInvoker<T> extends ForwardingInvoker<T> {
  /** The first of the services that list its provider. */
  final Subscription subscription;

  /** As Nacos lists it, which at application level may be another protocol's port. */
  final String address;

  private final Consumers consumers;
  private final String attachment;
  private final boolean hasStreams;
  private final Set<OpenCall> calls = ConcurrentHashMap.newKeySet();
  private volatile Long retiredAt;
  private volatile boolean released;

  CallingInvoker(
      Invoker<T> own, URL url, Consumers consumers, Subscription subscription, String address) {
    super(own);
    this.consumers = consumers;
    this.subscription = subscription;
    this.address = address;
    this.attachment = subscription.attachment(address);
    this.hasStreams = Streams.areCarriedBy(url);
  }

  @Override
  public Result invoke(Invocation invocation) {
    Object observer = hasStreams ? Streams.observer(invocation) : null;
    if (observer != null && !Streams.canBeWatched(observer)) {
      subscription.distrustStreams();
      observer = null;
    }
    OpenCall call = open(observer != null);
    if (subscription.isVouchedFor()) {
      invocation.setObjectAttachment(CallerAttachment.NAME, attachment);
    }
    Object[] arguments = invocation.getArguments();
    try {
      if (call.stream) {
        arguments[arguments.length - 1] = Streams.watched(observer, () -> calls.remove(call));
      }
      Result result = own.invoke(invocation);
      whenAnswered(
          result,
          exception -> {
            if (!call.stream || exception != null) {
              calls.remove(call);
            }
          });
      return result;
    } catch (RuntimeException | Error e) {
      calls.remove(call);
      throw e;
    } finally {
      if (call.stream) {
        arguments[arguments.length - 1] = observer;
      }
    }
  }

  private OpenCall open(boolean stream) {
    OpenCall call = new OpenCall(stream);
    try {
      synchronized (this) {
        if (released) {
          throw new RpcException("The provider at " + address + " has left the registry");
        }
        calls.add(call);
      }
    } finally {
      consumers.chosen();
    }
    return call;
  }

  @Override
  public void destroy() {
    if (retiredAt == null) {
      retiredAt = System.nanoTime();
      consumers.releaseWhenFree(this);
    }
  }

  /** False while a call runs, or may yet be sent by a list that had this invoker. */
  boolean release() {
    // In this order: a call is open before it stops choosing.
    if (consumers.isChoosingSince(retiredAt)) {
      return false;
    }
    synchronized (this) {
      if (hasCalls()) {
        return false;
      }
      released = true;
    }
    return true;
  }

  boolean isInUse() {
    return retiredAt == null;
  }

  boolean isReleased() {
    return released;
  }

  /** A standing stream never ends, so it is cut, as Dubbo would have cut it at once. */
  boolean hasCalls() {
    long now = Threads.now();
    return calls.stream()
        .anyMatch(call -> !call.stream || now - call.since < subscription.standingAfter());
  }

  long oldestCall() {
    long now = Threads.now();
    return calls.stream().mapToLong(call -> now - call.since).max().orElse(0);
  }

  private static final class OpenCall {
    final long since = Threads.now();
    final boolean stream;

    OpenCall(boolean stream) {
      this.stream = stream;
    }
  }
}
