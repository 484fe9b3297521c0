package io.nacosctl.spring.dubbo;

import io.nacosctl.spring.support.Threads;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.rpc.Invoker;

/** The services that Dubbo calls, and the calls that have read a list and are not sent yet. */
final class Consumers {
  private static final ScheduledExecutorService RELEASING = Threads.pool("dubbo-release", 1);
  private static final long POLL_MS = 20;

  /** A choice that takes longer holds nothing, and fails as in Dubbo if its provider has gone. */
  private static final long CHOOSING_NS = TimeUnit.SECONDS.toNanos(2);

  /** Those whose instances are not all to get the same share. */
  final Set<Subscription> uneven = ConcurrentHashMap.newKeySet();

  private final List<Subscription> subscriptions = new CopyOnWriteArrayList<>();
  private final Map<Thread, Long> choosing = new ConcurrentHashMap<>();
  private volatile long nextSweep = System.nanoTime();

  Subscription add(Subscription subscription) {
    subscriptions.add(subscription);
    return subscription;
  }

  /** An invoker that no Nacos list has led to is left as it is. */
  <T> Invoker<T> adopt(Invoker<T> own, URL url) {
    String key = ProviderKey.of(url);
    if (key == null) {
      return own;
    }
    CallingInvoker<T> invoker = null;
    for (Subscription subscription : subscriptions) {
      String address = subscription.addressOf(key);
      if (address != null) {
        if (invoker == null) {
          invoker = new CallingInvoker<>(own, url, this, subscription, address);
        }
        subscription.adopt(invoker, url);
      }
    }
    return invoker == null ? own : invoker;
  }

  /**
   * This thread is reading a list. Dubbo destroys no invoker of that list until it has finished.
   */
  void choosing() {
    long now = System.nanoTime();
    choosing.put(Thread.currentThread(), now);
    if (now - nextSweep > 0) {
      nextSweep = now + CHOOSING_NS;
      choosing.values().removeIf(since -> now - since > CHOOSING_NS);
    }
  }

  void chosen() {
    choosing.remove(Thread.currentThread());
  }

  boolean isChoosingSince(long moment) {
    long now = System.nanoTime();
    return choosing.values().stream()
        .anyMatch(since -> since - moment <= 0 && now - since < CHOOSING_NS);
  }

  void releaseWhenFree(CallingInvoker<?> invoker) {
    if (invoker.release()) {
      invoker.own.destroy();
    } else {
      RELEASING.schedule(() -> releaseWhenFree(invoker), POLL_MS, TimeUnit.MILLISECONDS);
    }
  }
}
