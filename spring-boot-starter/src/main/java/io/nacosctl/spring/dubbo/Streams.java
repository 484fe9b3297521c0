package io.nacosctl.spring.dubbo;

import io.nacosctl.spring.support.Fields;
import java.util.stream.Stream;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.common.stream.StreamObserver;
import org.apache.dubbo.rpc.Invocation;
import org.apache.dubbo.rpc.protocol.tri.CancelableStreamObserver;

/** The streaming calls of the tri protocol, which go on after their invoker has returned. */
final class Streams {
  private Streams() {}

  static boolean areCarriedBy(URL url) {
    return "tri".equals(url.getProtocol()) || "grpc".equals(url.getProtocol());
  }

  /** What the answers go to; null if the call is no stream. */
  static Object observer(Invocation invocation) {
    Object[] arguments = invocation.getArguments();
    Object last =
        arguments == null || arguments.length == 0 ? null : arguments[arguments.length - 1];
    return last instanceof StreamObserver ? last : null;
  }

  /** Of a provider's observer. It is not wrapped, since applications cast it to Dubbo's classes. */
  static boolean hasEnded(Object observer) {
    return Stream.of("completed", "closed", "terminated", "cancellationContext.cancelled")
        .anyMatch(field -> Boolean.TRUE.equals(Fields.find(observer, field)));
  }

  /** Whether a consumer's observer can be wrapped. Dubbo treats this one class differently. */
  static boolean canBeWatched(Object observer) {
    return !(observer instanceof CancelableStreamObserver);
  }

  @SuppressWarnings("unchecked")
  static Object watched(Object observer, Runnable onEnd) {
    StreamObserver<Object> own = (StreamObserver<Object>) observer;
    return new StreamObserver<Object>() {
      @Override
      public void onNext(Object answer) {
        own.onNext(answer);
      }

      @Override
      public void onError(Throwable cause) {
        onEnd.run();
        own.onError(cause);
      }

      @Override
      public void onCompleted() {
        onEnd.run();
        own.onCompleted();
      }
    };
  }
}
