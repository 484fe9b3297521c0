package io.nacosctl.spring.dubbo;

import io.nacosctl.spring.consumer.Weights;
import io.nacosctl.spring.support.Fields;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.rpc.Invocation;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.cluster.LoadBalance;

/**
 * Dubbo ignores Nacos weights. While they differ, this picks a weight in proportion, and leaves the
 * choice among the instances of that weight to the application's balancer.
 */
public final class BalancerHook implements LoadBalance {
  static {
    Extensions.requireRecentDubbo();
  }

  private final LoadBalance own;
  private final boolean spreads;
  private final Map<Subscription, AtomicLong> turns = new ConcurrentHashMap<>();

  public BalancerHook(LoadBalance own) {
    this.own = own;
    String name = own.getClass().getName().replace("org.apache.dubbo.rpc.cluster.loadbalance.", "");
    this.spreads = Shares.spreads(name.replace("LoadBalance", "").toLowerCase(Locale.ROOT));
  }

  @Override
  public <T> Invoker<T> select(List<Invoker<T>> invokers, URL url, Invocation invocation) {
    DubboProcess process = spreads && url != null ? Extensions.process(url) : null;
    boolean even = process == null || process.consumers.uneven.isEmpty();
    return own.select(
        even ? invokers : narrow(invokers, process.consumers.uneven), url, invocation);
  }

  private <T> List<Invoker<T>> narrow(List<Invoker<T>> invokers, Set<Subscription> uneven) {
    Map<Subscription, Function<String, Double>> shares = new HashMap<>();
    Map<Invoker<T>, Double> weights = new HashMap<>();
    Subscription stepping = null;
    for (Invoker<T> invoker : invokers) {
      // For a wildcard reference Dubbo wraps the invoker once more.
      Object inner =
          invoker instanceof CallingInvoker ? invoker : Fields.find(invoker, "originInvoker");
      if (!(inner instanceof CallingInvoker)) {
        return invokers;
      }
      CallingInvoker<?> calling = (CallingInvoker<?>) inner;
      stepping = uneven.contains(calling.subscription) ? calling.subscription : stepping;
      weights.put(
          invoker,
          shares
              .computeIfAbsent(calling.subscription, each -> each.shares.byAddress())
              .apply(calling.address));
    }
    List<Invoker<T>> weighted = new ArrayList<>(invokers);
    weighted.removeIf(invoker -> weights.get(invoker) <= 0);
    if (stepping == null || weighted.isEmpty()) {
      return invokers;
    }
    long turn = turns.computeIfAbsent(stepping, first -> new AtomicLong()).incrementAndGet();
    double picked = weights.get(new Weights<>(weighted, weights::get).pick(turn));
    weighted.removeIf(invoker -> Math.abs(weights.get(invoker) - picked) > 1e-6);
    return weighted;
  }
}
