package io.nacosctl.spring.consumer;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.loadbalancer.core.SelectedInstanceCallback;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import reactor.core.publisher.Flux;

/**
 * What a stock balancer reads the live list through. Where weights differ, it leaves one instance
 * to choose. It is no bean, so a team's own routing always gets the whole list.
 */
final class ByWeight implements ServiceInstanceListSupplier, SelectedInstanceCallback {
  private final ServiceInstanceListSupplier delegate;
  private final Dependency dependency;
  private final boolean narrows;
  private final AtomicLong turn = new AtomicLong(ThreadLocalRandom.current().nextLong());

  ByWeight(ServiceInstanceListSupplier delegate, Dependency dependency, boolean narrows) {
    this.delegate = delegate;
    this.dependency = dependency;
    this.narrows = narrows;
  }

  @Override
  public String getServiceId() {
    return delegate.getServiceId();
  }

  @Override
  public Flux<List<ServiceInstance>> get() {
    return forCall(delegate.get());
  }

  @Override
  @SuppressWarnings("rawtypes")
  public Flux<List<ServiceInstance>> get(Request request) {
    return forCall(delegate.get(request));
  }

  /** Same-instance preference learns the choice this way. */
  @Override
  public void selectedServiceInstance(ServiceInstance instance) {
    if (delegate instanceof SelectedInstanceCallback) {
      ((SelectedInstanceCallback) delegate).selectedServiceInstance(instance);
    }
  }

  private Flux<List<ServiceInstance>> forCall(Flux<List<ServiceInstance>> instances) {
    return Flux.deferContextual(
        context -> {
          Call call = LiveList.callIn(context, dependency);
          if (call == null) {
            dependency.distrust(Doubt.UNCOUNTED_CLIENT);
          } else {
            call.chosenByStock = true;
          }
          return narrows ? instances.map(this::narrow) : instances;
        });
  }

  private List<ServiceInstance> narrow(List<ServiceInstance> instances) {
    InstanceList list = dependency.list();
    if (list.weights.even) {
      return instances;
    }
    Weights weights = list.weightsOf(instances);
    return weights.even
        ? instances
        : Collections.singletonList(weights.pick(turn.incrementAndGet()));
  }
}
