package io.nacosctl.spring.consumer;

import io.nacosctl.spring.support.Fields;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.loadbalancer.core.NoopServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.util.function.SingletonSupplier;

/** Changes where one of Spring's or Nacos's own balancers gets its instances from. */
final class StockBalancer {
  private static final String PROVIDER = "serviceInstanceListSupplierProvider";

  /** Its place from LoadBalancer 4.2 on. */
  private static final String SINGLETON = "serviceInstanceListSingletonSupplier";

  private StockBalancer() {}

  /**
   * False if this release has neither field. The change is made on first use: asking for the
   * supplier while its context is still being built would build a second one.
   */
  static boolean wrapSupplier(Object balancer, UnaryOperator<ServiceInstanceListSupplier> wrap) {
    if (Fields.has(balancer, SINGLETON)) {
      Supplier<ServiceInstanceListSupplier> given = Fields.get(balancer, SINGLETON);
      return Fields.trySet(balancer, SINGLETON, once(() -> wrap.apply(given.get())));
    }
    if (!Fields.has(balancer, PROVIDER)) {
      return false;
    }
    ObjectProvider<ServiceInstanceListSupplier> given = Fields.get(balancer, PROVIDER);
    return Fields.trySet(
        balancer,
        PROVIDER,
        new Provider(
            once(() -> wrap.apply(given.getIfAvailable(NoopServiceInstanceListSupplier::new)))));
  }

  private static Supplier<ServiceInstanceListSupplier> once(
      Supplier<ServiceInstanceListSupplier> make) {
    return SingletonSupplier.of(make);
  }

  private static final class Provider implements ObjectProvider<ServiceInstanceListSupplier> {
    private final Supplier<ServiceInstanceListSupplier> supplier;

    Provider(Supplier<ServiceInstanceListSupplier> supplier) {
      this.supplier = supplier;
    }

    @Override
    public ServiceInstanceListSupplier getObject() {
      return supplier.get();
    }

    @Override
    public ServiceInstanceListSupplier getObject(Object... arguments) {
      return supplier.get();
    }

    @Override
    public ServiceInstanceListSupplier getIfAvailable() {
      return supplier.get();
    }

    @Override
    public ServiceInstanceListSupplier getIfUnique() {
      return supplier.get();
    }
  }
}
