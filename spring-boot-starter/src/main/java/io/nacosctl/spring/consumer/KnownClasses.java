package io.nacosctl.spring.consumer;

import com.alibaba.cloud.nacos.discovery.NacosServiceDiscovery;
import io.nacosctl.spring.support.Fields;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.discovery.ReactiveDiscoveryClient;
import org.springframework.cloud.client.discovery.simple.SimpleDiscoveryClient;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/**
 * The library classes whose behaviour the starter knows. By name, as some are in some releases
 * only; a subclass is not the same.
 */
final class KnownClasses {
  static final String BALANCER =
      "org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory";
  static final String SINCE_3_1 =
      "org.springframework.cloud.client.loadbalancer.LoadBalancerClientsProperties";

  private static final String CORE = "org.springframework.cloud.loadbalancer.core.";
  private static final String DISCOVERY = "org.springframework.cloud.client.discovery.";
  private static final String NACOS = "com.alibaba.cloud.nacos.";

  private KnownClasses() {}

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

  /** Why a service that the process only seems to watch may be called from an old list; or null. */
  static Doubt doubtAboutWatching(ClassLoader loader) {
    Predicate<String> has = name -> ClassUtils.isPresent(name, loader);
    if (has.test(NACOS + "ribbon.NacosServerList")
            && has.test("com.netflix.loadbalancer.ILoadBalancer")
        || has.test(BALANCER) && !has.test(SINCE_3_1)) {
      return Doubt.OLD_BALANCER;
    }
    return has.test("net.devh.boot.grpc.client.nameresolver.DiscoveryClientNameResolver")
            || has.test("com.alibaba.cloud.dubbo.registry.DubboCloudRegistry")
        ? Doubt.OTHER_PROTOCOL
        : null;
  }

  /** SpringBlade's balancer sends untagged calls only to instances without this label. */
  static String avoidedLabel(ApplicationContext context) {
    boolean blade =
        ClassUtils.isPresent(
                "org.springblade.core.loadbalancer.rule.GrayscaleLoadBalancer",
                context.getClassLoader())
            && context
                .getEnvironment()
                .getProperty("blade.loadbalancer.enabled", Boolean.class, true);
    return blade ? "version" : null;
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
