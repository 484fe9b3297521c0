package io.nacosctl.spring.consumer;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.cloud.client.ServiceInstance;

/**
 * The instances that have left a service's list, which a balancer with a cache may still choose.
 */
final class RemovedInstances {
  private static final int MOST = 2000;

  private final Map<String, Target> byAuthority = new LinkedHashMap<>();
  private final AtomicLong turn = new AtomicLong();

  synchronized void update(InstanceList before, InstanceList after) {
    byAuthority.putAll(before.targets);
    byAuthority.keySet().removeAll(after.targets.keySet());
    while (byAuthority.size() > MOST) {
      byAuthority.remove(byAuthority.keySet().iterator().next());
    }
  }

  /** Null if Nacos never listed it. */
  synchronized Target find(String authority) {
    return byAuthority.get(authority);
  }

  /** One of the listed instances that are most like the removed one; null if none is usable. */
  ServiceInstance substituteFor(Target removed, InstanceList list) {
    List<ServiceInstance> closest = new ArrayList<>();
    long least = Long.MAX_VALUE;
    for (ServiceInstance instance : list.usable) {
      long distance = removed.distanceTo(list.targetOf(instance));
      if (distance < least) {
        least = distance;
        closest.clear();
      }
      if (distance == least) {
        closest.add(instance);
      }
    }
    return closest.isEmpty() ? null : list.weightsOf(closest).pick(turn.incrementAndGet());
  }
}
