package io.nacosctl.spring.consumer;

import com.alibaba.cloud.nacos.NacosServiceInstance;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.support.Threads;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.springframework.beans.BeanUtils;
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
  /** What the balancer above does with weights. */
  enum Balancer {
    IGNORES_THEM,
    READS_THEM,
    /** A supplier in between has its own idea of who gets how many calls. */
    IS_OVERRULED
  }

  private static final String NACOS_WEIGHT = "nacos.weight";

  private final ServiceInstanceListSupplier delegate;
  private final Dependency dependency;
  private final Balancer balancer;
  private final AtomicLong turn = new AtomicLong(ThreadLocalRandom.current().nextLong());

  ByWeight(ServiceInstanceListSupplier delegate, Dependency dependency, Balancer balancer) {
    this.delegate = delegate;
    this.dependency = dependency;
    this.balancer = balancer;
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
            // With no live instance the balancer would fail before the call gets to the preview.
            Instance previewed =
                call.tag != null && dependency.list().usable.isEmpty() ? call.previewed() : null;
            if (previewed != null) {
              return Flux.just(
                  Collections.singletonList(TaggedCalls.asListed(previewed, dependency)));
            }
          }
          return balancer == Balancer.IS_OVERRULED ? instances : instances.map(this::weigh);
        });
  }

  private List<ServiceInstance> weigh(List<ServiceInstance> instances) {
    InstanceList list = dependency.list();
    Map<String, Double> cold = dependency.warmUp.factors(Threads.now());
    if (cold.isEmpty()) {
      boolean asItIs = balancer == Balancer.READS_THEM || list.weights.even;
      return asItIs ? instances : narrow(instances, list.weightsOf(instances));
    }
    ToDoubleFunction<ServiceInstance> ramped =
        each -> {
          Target target = list.targetOf(each);
          return target == null ? 0 : target.weight * cold.getOrDefault(target.address, 1.0);
        };
    return balancer == Balancer.IGNORES_THEM
        ? narrow(instances, new Weights<>(instances, ramped))
        : instances.stream()
            .map(each -> withWeight(each, ramped.applyAsDouble(each)))
            .collect(Collectors.toList());
  }

  /** A copy, since other calls share the instance. NacosLoadBalancer demands this class. */
  private static ServiceInstance withWeight(ServiceInstance instance, double weight) {
    if (weight == 0 || String.valueOf(weight).equals(instance.getMetadata().get(NACOS_WEIGHT))) {
      return instance;
    }
    NacosServiceInstance copy = new NacosServiceInstance();
    BeanUtils.copyProperties(instance, copy);
    copy.setMetadata(new HashMap<>(instance.getMetadata()));
    copy.getMetadata().put(NACOS_WEIGHT, String.valueOf(weight));
    return copy;
  }

  private List<ServiceInstance> narrow(
      List<ServiceInstance> instances, Weights<ServiceInstance> weights) {
    return weights.even
        ? instances
        : Collections.singletonList(weights.pick(turn.incrementAndGet()));
  }
}
