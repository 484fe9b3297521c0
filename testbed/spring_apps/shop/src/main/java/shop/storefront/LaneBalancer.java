package shop.storefront;

import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.DefaultResponse;
import org.springframework.cloud.client.loadbalancer.EmptyResponse;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.Response;
import org.springframework.cloud.loadbalancer.core.ReactorServiceInstanceLoadBalancer;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

/** Picks at random among the instances that are in no test lane. */
final class LaneBalancer implements ReactorServiceInstanceLoadBalancer {
  private final ObjectProvider<ServiceInstanceListSupplier> supplier;

  LaneBalancer(ObjectProvider<ServiceInstanceListSupplier> supplier) {
    this.supplier = supplier;
  }

  @Override
  @SuppressWarnings("rawtypes")
  public Mono<Response<ServiceInstance>> choose(Request request) {
    return supplier.getObject().get(request).next().map(LaneBalancer::pick);
  }

  private static Response<ServiceInstance> pick(List<ServiceInstance> all) {
    List<ServiceInstance> open =
        all.stream().filter(each -> !each.getMetadata().containsKey("lane")).toList();
    return open.isEmpty()
        ? new EmptyResponse()
        : new DefaultResponse(open.get(ThreadLocalRandom.current().nextInt(open.size())));
  }

  static class Setup {
    @Bean
    ReactorServiceInstanceLoadBalancer laneBalancer(
        ObjectProvider<ServiceInstanceListSupplier> supplier) {
      return new LaneBalancer(supplier);
    }
  }
}
