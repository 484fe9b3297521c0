package io.nacosctl.spring.provider;

import io.nacosctl.spring.provider.Callers.Caller;
import io.nacosctl.spring.support.Threads;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** The HTTP requests that this instance serves, whatever its web stack. */
final class Requests {
  final Callers callers = new Callers();
  final Management management;

  /** Null unless this version is a canary. */
  volatile Outcomes outcomes;

  private final AtomicInteger inFlight = new AtomicInteger();
  private volatile String address = "";
  private volatile Runnable onNewCaller = () -> {};

  Requests(Management management) {
    this.management = management;
  }

  void servedAt(String address, Runnable onNewCaller) {
    this.address = address;
    this.onNewCaller = onNewCaller;
  }

  <R> Caller begin(String header, R request, Function<R, String> remoteIp) {
    boolean reports = Callers.isFor(address, header);
    String key = reports ? header : String.valueOf(remoteIp.apply(request));
    Caller caller = callers.called(key, reports, Threads.now());
    inFlight.incrementAndGet();
    if (caller.isNews()) {
      onNewCaller.run();
    }
    return caller;
  }

  void countOutcomes(boolean counting) {
    if (counting != (outcomes != null)) {
      outcomes = counting ? new Outcomes() : null;
    }
  }

  void count(boolean failed) {
    Outcomes counted = outcomes;
    if (counted != null) {
      counted.add(failed);
    }
  }

  void end(Caller caller, boolean failed) {
    count(failed);
    end(caller);
  }

  void end(Caller caller) {
    caller.answered(Threads::now);
    inFlight.decrementAndGet();
  }

  boolean isBusy() {
    return inFlight.get() > 0;
  }
}
