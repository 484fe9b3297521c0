package io.nacosctl.spring.consumer;

import io.nacosctl.spring.consumer.ByWeight.Balancer;
import io.nacosctl.spring.support.Fields;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.cloud.loadbalancer.core.DelegatingServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.ReactorServiceInstanceLoadBalancer;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.ApplicationContext;

/**
 * Runs in each service's balancer context. It puts the live list under the chain of suppliers that
 * the application has, and has a stock balancer choose from it by weight.
 */
final class BalancerSetup implements BeanPostProcessor, SmartInitializingSingleton {
  private static final String TIMEOUT = "spring.cloud.loadbalancer.service-discovery.timeout";

  private final ApplicationContext context;
  private final String service;
  private final Dependency dependency;

  BalancerSetup(ApplicationContext context) {
    this.context = context;
    this.service = LoadBalancerClientFactory.getName(context.getEnvironment());
    this.dependency = context.getBean(Dependencies.class).get(service);
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (!(bean instanceof ServiceInstanceListSupplier)
        || !KnownClasses.isPlainNacos(context, service)) {
      return bean;
    }
    // A team's own balancer may read the list while it is being built.
    dependency.follow();
    return rewire((ServiceInstanceListSupplier) bean);
  }

  @Override
  public void afterSingletonsInstantiated() {
    ServiceInstanceListSupplier supplier =
        context.getBeanProvider(ServiceInstanceListSupplier.class).getIfUnique();
    Object balancer =
        context.getBeanProvider(ReactorServiceInstanceLoadBalancer.class).getIfUnique();
    boolean even = KnownClasses.isEvenBalancer(balancer);
    boolean weights = chain(supplier).stream().noneMatch(KnownClasses::isSpreader);
    Balancer kind =
        !weights ? Balancer.IS_OVERRULED : even ? Balancer.IGNORES_THEM : Balancer.READS_THEM;
    boolean stock =
        supplier != null
            && isLive(supplier)
            && (even || KnownClasses.isNacosBalancer(balancer))
            && StockBalancer.wrapSupplier(
                balancer,
                given -> given == supplier ? new ByWeight(given, dependency, kind) : given);
    dependency.balanced(stock, weights);
  }

  private ServiceInstanceListSupplier rewire(ServiceInstanceListSupplier supplier) {
    if (KnownClasses.isDiscovery(supplier) && service.equals(supplier.getServiceId())) {
      // The limit that the supplier which it replaces has.
      Duration timeout =
          DurationStyle.detectAndParse(context.getEnvironment().getProperty(TIMEOUT, "30s"));
      return new LiveList(dependency, timeout);
    }
    ServiceInstanceListSupplier below = below(supplier);
    if (below == null) {
      return supplier;
    }
    ServiceInstanceListSupplier rewired = rewire(below);
    if (KnownClasses.isCache(supplier) && isLive(rewired)) {
      return rewired;
    }
    if (rewired != below) {
      Fields.trySet(supplier, "delegate", rewired);
    }
    return supplier;
  }

  private static boolean isLive(ServiceInstanceListSupplier supplier) {
    return chain(supplier).stream()
        .allMatch(
            each ->
                each instanceof LiveList
                    || KnownClasses.isFilter(each)
                    || KnownClasses.isSpreader(each));
  }

  private static List<ServiceInstanceListSupplier> chain(ServiceInstanceListSupplier top) {
    List<ServiceInstanceListSupplier> chain = new ArrayList<>();
    for (ServiceInstanceListSupplier each = top; each != null; each = below(each)) {
      chain.add(each);
    }
    return chain;
  }

  private static ServiceInstanceListSupplier below(ServiceInstanceListSupplier supplier) {
    return supplier instanceof DelegatingServiceInstanceListSupplier
        ? ((DelegatingServiceInstanceListSupplier) supplier).getDelegate()
        : null;
  }
}
