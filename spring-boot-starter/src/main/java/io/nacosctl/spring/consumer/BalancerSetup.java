package io.nacosctl.spring.consumer;

import io.nacosctl.spring.support.Fields;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cloud.loadbalancer.core.DelegatingServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.ReactorServiceInstanceLoadBalancer;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.ApplicationContext;

/**
 * Runs in each service's balancer context. It puts the live list under the chain of suppliers that
 * the application has, and judges whether every call will be chosen from that list.
 */
final class BalancerSetup implements BeanPostProcessor, SmartInitializingSingleton {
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
    if (!(bean instanceof ServiceInstanceListSupplier) || !Stock.isPlainNacos(context, service)) {
      return bean;
    }
    ServiceInstanceListSupplier supplier = rewire((ServiceInstanceListSupplier) bean);
    return isLive(supplier) ? new ByWeight(supplier, dependency) : supplier;
  }

  @Override
  public void afterSingletonsInstantiated() {
    ServiceInstanceListSupplier supplier =
        context.getBeanProvider(ServiceInstanceListSupplier.class).getIfUnique();
    Object balancer =
        context.getBeanProvider(ReactorServiceInstanceLoadBalancer.class).getIfUnique();
    boolean weights = false;
    if (!(supplier instanceof ByWeight)) {
      dependency.distrust(
          "its instances come through a supplier or discovery client that may keep an old list");
    } else if (Stock.isEvenBalancer(balancer) || Stock.isNacosBalancer(balancer)) {
      weights = chain(supplier).stream().noneMatch(Stock::isSpreader);
      if (weights && Stock.isEvenBalancer(balancer)) {
        ((ByWeight) supplier).turnOn();
      }
    } else {
      dependency.distrust("it has a balancer of its own, which may keep an old list");
    }
    dependency.follow(weights);
  }

  private ServiceInstanceListSupplier rewire(ServiceInstanceListSupplier supplier) {
    if (Stock.isDiscovery(supplier) && service.equals(supplier.getServiceId())) {
      return new LiveList(service, dependency);
    }
    ServiceInstanceListSupplier below = below(supplier);
    if (below == null) {
      return supplier;
    }
    ServiceInstanceListSupplier rewired = rewire(below);
    if (supplier instanceof ByWeight || Stock.isCache(supplier) && isLive(rewired)) {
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
            each -> each instanceof LiveList || Stock.isFilter(each) || Stock.isSpreader(each));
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
