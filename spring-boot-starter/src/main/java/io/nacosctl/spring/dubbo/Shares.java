package io.nacosctl.spring.dubbo;

import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.consumer.WarmUp;
import io.nacosctl.spring.consumer.Weights;
import io.nacosctl.spring.support.Threads;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.dubbo.common.URL;

/** The share of one service's calls that each instance is to get: its Nacos weight and its ramp. */
final class Shares {
  private static final List<String> SPREADING_BALANCERS =
      Arrays.asList("random", "roundrobin", "leastactive", "shortestresponse", "adaptive");
  private static final List<String> CHOOSING_CLUSTERS =
      Arrays.asList("failover", "failfast", "failsafe", "failback");

  final WarmUp warmUp = new WarmUp();
  private volatile Map<String, Double> weights = Collections.emptyMap();
  private volatile boolean sameWeights = true;
  private volatile boolean honoured = true;

  /** Any other has its own idea of who gets a call, which a weight must not override. */
  static boolean spreads(String balancer) {
    return SPREADING_BALANCERS.contains(balancer);
  }

  void listed(List<Instance> instances) {
    Map<String, Double> next = new HashMap<>();
    instances.forEach(instance -> next.put(instance.toInetAddr(), instance.getWeight()));
    weights = next;
    sameWeights = new Weights<>(instances, Instance::getWeight).even;
    warmUp.listed(next.keySet(), Threads.now());
  }

  /** Notes the settings of a reference, and of its methods, that ignore weights. */
  void check(URL url) {
    url.getParameters()
        .forEach(
            (key, value) -> {
              String name = key.substring(key.lastIndexOf('.') + 1);
              if (name.equals("loadbalance") && !spreads(value)
                  || name.equals("sticky") && Boolean.parseBoolean(value)
                  || key.equals("cluster") && !CHOOSING_CLUSTERS.contains(value)) {
                honoured = false;
              }
            });
  }

  boolean areHonoured() {
    return honoured;
  }

  boolean areEven() {
    return sameWeights && warmUp.factors(Threads.now()).isEmpty();
  }

  /** As they are at this moment. */
  Function<String, Double> byAddress() {
    Map<String, Double> listed = weights;
    Map<String, Double> ramps = warmUp.factors(Threads.now());
    return address -> listed.getOrDefault(address, 0.0) * ramps.getOrDefault(address, 1.0);
  }
}
