package io.nacosctl.spring.consumer;

import com.alibaba.cloud.nacos.discovery.NacosServiceDiscovery;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.protocol.Digest;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.cloud.client.ServiceInstance;

/** One list from Nacos, with all that a call needs worked out beforehand. */
final class InstanceList {
  final String digest;
  final Set<String> addresses = new HashSet<>();

  /** By {@code host:port} as a URL spells it. */
  final Map<String, Target> targets = new HashMap<>();

  /** Those that a stock consumer would choose from. */
  final List<ServiceInstance> usable;

  final Weights<ServiceInstance> weights;

  /** The list that replaced this one. */
  volatile InstanceList next;

  private final Set<Instance> instances;

  InstanceList(String service, String process, List<Instance> instances) {
    this.instances = new HashSet<>(instances);
    digest = Digest.of(instances);
    for (Instance instance : instances) {
      Target target = new Target(process, instance);
      addresses.add(target.address);
      targets.put(authority(instance.getIp(), instance.getPort()), target);
      // NacosLoadBalancer calls this one where both ends have IPv6.
      String ipv6 = instance.getMetadata().get("IPv6");
      if (ipv6 != null) {
        targets.put(authority(ipv6, instance.getPort()), target);
      }
    }
    List<Instance> weighted =
        instances.stream().filter(each -> each.getWeight() > 0).collect(Collectors.toList());
    usable =
        Collections.unmodifiableList(
            NacosServiceDiscovery.hostToServiceInstanceList(weighted, service));
    weights = new Weights<>(usable, this::weightOf);
  }

  boolean isSameAs(InstanceList other) {
    return instances.equals(other.instances);
  }

  /** The instance at a URL's {@code host:port}, in this list or a later one; else null. */
  Target find(String authority) {
    for (InstanceList list = this; list != null; list = list.next) {
      Target target = list.targets.get(authority);
      if (target != null) {
        return target;
      }
    }
    return null;
  }

  Target targetOf(ServiceInstance instance) {
    return targets.get(authority(instance.getHost(), instance.getPort()));
  }

  /** For some of the instances, as a filter has left them. */
  Weights<ServiceInstance> weightsOf(List<ServiceInstance> some) {
    return some.equals(usable) ? weights : new Weights<>(some, this::weightOf);
  }

  /** Not from the metadata key "nacos.weight", which an instance's own label can replace. */
  private double weightOf(ServiceInstance instance) {
    Target target = targetOf(instance);
    return target == null ? 0 : target.weight;
  }

  private static String authority(String host, int port) {
    boolean bareIpv6 = host.contains(":") && !host.startsWith("[");
    return (bareIpv6 ? "[" + host + "]" : host) + ":" + port;
  }
}
