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
final class Roster {
  final String digest;
  final Set<String> addresses = new HashSet<>();

  /** Those that a stock consumer would choose from. */
  final List<ServiceInstance> usable;

  final Weights weights;

  /** The list that replaced this one. */
  volatile Roster next;

  private final Set<Instance> instances;
  private final Map<String, Target> byAuthority = new HashMap<>();

  Roster(String service, String process, List<Instance> instances) {
    this.instances = new HashSet<>(instances);
    digest = Digest.of(instances);
    List<Instance> weighted =
        instances.stream().filter(each -> each.getWeight() > 0).collect(Collectors.toList());
    usable =
        Collections.unmodifiableList(
            NacosServiceDiscovery.hostToServiceInstanceList(weighted, service));
    weights = new Weights(usable);
    for (Instance instance : instances) {
      Target target = new Target(process, instance.toInetAddr());
      addresses.add(target.address);
      index(instance.getIp(), instance.getPort(), target);
      // NacosLoadBalancer calls this one where both ends have IPv6.
      index(instance.getMetadata().get("IPv6"), instance.getPort(), target);
    }
  }

  boolean isSameAs(Roster other) {
    return instances.equals(other.instances);
  }

  /** The instance at a URL's {@code host:port}, in this list or a later one; else null. */
  Target find(String authority) {
    for (Roster roster = this; roster != null; roster = roster.next) {
      Target target = roster.byAuthority.get(authority);
      if (target != null) {
        return target;
      }
    }
    return null;
  }

  private void index(String host, int port, Target target) {
    if (host != null) {
      boolean bareIpv6 = host.contains(":") && !host.startsWith("[");
      byAuthority.put((bareIpv6 ? "[" + host + "]" : host) + ":" + port, target);
    }
  }

  static final class Target {
    final String address;
    final String header;

    Target(String process, String address) {
      this.address = address;
      this.header = process + " " + address;
    }
  }
}
