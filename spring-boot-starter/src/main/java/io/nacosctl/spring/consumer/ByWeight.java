package io.nacosctl.spring.consumer;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.loadbalancer.core.DelegatingServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import reactor.core.publisher.Flux;

/**
 * The last supplier before the balancer: where weights differ, it leaves one instance to choose.
 */
final class ByWeight extends DelegatingServiceInstanceListSupplier {
  private final Dependency dependency;
  private final AtomicLong turn = new AtomicLong(ThreadLocalRandom.current().nextLong());
  private volatile boolean on;

  ByWeight(ServiceInstanceListSupplier delegate, Dependency dependency) {
    super(delegate);
    this.dependency = dependency;
  }

  void turnOn() {
    on = true;
  }

  @Override
  public Flux<List<ServiceInstance>> get() {
    return delegate.get();
  }

  @Override
  @SuppressWarnings("rawtypes")
  public Flux<List<ServiceInstance>> get(Request request) {
    Flux<List<ServiceInstance>> instances = delegate.get(request);
    return on ? instances.map(this::narrow) : instances;
  }

  /** Spring has initialised the delegate already, as the bean that this one wraps. */
  @Override
  public void afterPropertiesSet() {}

  private List<ServiceInstance> narrow(List<ServiceInstance> instances) {
    Roster roster = dependency.roster();
    if (roster.weights.even) {
      return instances;
    }
    Weights weights = instances == roster.usable ? roster.weights : new Weights(instances);
    return weights.even
        ? instances
        : Collections.singletonList(weights.pick(turn.incrementAndGet()));
  }
}
