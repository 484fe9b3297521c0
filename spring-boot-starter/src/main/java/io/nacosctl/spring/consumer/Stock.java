package io.nacosctl.spring.consumer;

import com.alibaba.cloud.nacos.discovery.NacosServiceDiscovery;
import io.nacosctl.spring.support.Fields;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.discovery.ReactiveDiscoveryClient;
import org.springframework.cloud.client.discovery.simple.SimpleDiscoveryClient;
import org.springframework.util.ClassUtils;

/**
 * The library classes whose behaviour the starter knows. By name, as some are in some releases
 * only; a subclass is not the same.
 */
final class Stock {
  private static final String CORE = "org.springframework.cloud.loadbalancer.core.";
  private static final String DISCOVERY = "org.springframework.cloud.client.discovery.";
  private static final String NACOS = "com.alibaba.cloud.nacos.";

  private Stock() {}

  static boolean isDiscovery(Object supplier) {
    return isSupplier(supplier, "DiscoveryClient");
  }

  static boolean isCache(Object supplier) {
    return isSupplier(supplier, "Caching");
  }

  /** It asks its delegate on each call, and leaves the choice among the rest to the balancer. */
  static boolean isFilter(Object supplier) {
    return isSupplier(
        supplier,
        "RetryAware",
        "ZonePreference",
        "HintBased",
        "BlockingApiVersion",
        "ReactiveApiVersion");
  }

  /** It asks its delegate on each call, but has its own idea of who gets how many. */
  static boolean isSpreader(Object supplier) {
    return isSupplier(
        supplier, "Weighted", "Subset", "SameInstancePreference", "RequestBasedStickySession");
  }

  static boolean isEvenBalancer(Object balancer) {
    return is(balancer, CORE + "RoundRobinLoadBalancer", CORE + "RandomLoadBalancer");
  }

  static boolean isNacosBalancer(Object balancer) {
    Object algorithms = Fields.find(balancer, "loadBalancerAlgorithmMap");
    Object filters = Fields.find(balancer, "serviceInstanceFilters");
    return is(balancer, NACOS + "loadbalancer.NacosLoadBalancer")
        && (filters == null || ((Collection<?>) filters).isEmpty())
        && (algorithms == null
            || ((Map<?, ?>) algorithms)
                .values().stream()
                    .allMatch(
                        each -> is(each, NACOS + "loadbalancer.DefaultLoadBalancerAlgorithm")));
  }

  /** Whether discovery gives for this service what Nacos lists, and nothing else. */
  static boolean isPlainNacos(ListableBeanFactory beans, String service) {
    return Stream.of(
            DiscoveryClient.class, ReactiveDiscoveryClient.class, NacosServiceDiscovery.class)
        .flatMap(
            type -> BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, type).values().stream())
        .allMatch(client -> isPlainNacos(client, service));
  }

  private static boolean isPlainNacos(Object client, String service) {
    if (is(client, DISCOVERY + "simple.SimpleDiscoveryClient")) {
      return ((SimpleDiscoveryClient) client).getInstances(service).isEmpty();
    }
    return is(
        client,
        DISCOVERY + "simple.reactive.SimpleReactiveDiscoveryClient", // same settings as the above
        DISCOVERY + "composite.CompositeDiscoveryClient",
        DISCOVERY + "composite.reactive.ReactiveCompositeDiscoveryClient",
        NACOS + "discovery.NacosDiscoveryClient",
        NACOS + "discovery.reactive.NacosReactiveDiscoveryClient",
        NACOS + "discovery.NacosServiceDiscovery");
  }

  private static boolean isSupplier(Object supplier, String... kinds) {
    return Stream.of(kinds)
        .anyMatch(kind -> is(supplier, CORE + kind + "ServiceInstanceListSupplier"));
  }

  private static boolean is(Object bean, String... classNames) {
    return bean != null
        && Arrays.asList(classNames).contains(ClassUtils.getUserClass(bean).getName());
  }
}
