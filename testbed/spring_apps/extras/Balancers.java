package extras;

import java.time.Duration;
import java.util.List;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.loadbalancer.DefaultResponse;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClient;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClientsProperties;
import org.springframework.cloud.client.loadbalancer.reactive.ReactiveLoadBalancer;
import org.springframework.cloud.client.loadbalancer.reactive.ReactorLoadBalancerExchangeFilterFunction;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClientSpecification;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClients;
import org.springframework.cloud.loadbalancer.core.DelegatingServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.RandomLoadBalancer;
import org.springframework.cloud.loadbalancer.core.ReactorServiceInstanceLoadBalancer;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplierBuilder;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * An application's own balancer configurations. A service's name up to its first dash picks one.
 */
@RestController
@LoadBalancerClients(defaultConfiguration = PerService.class)
public class Balancers {
  private final LoadBalancerClient balancer;
  private final WebClient filtered;
  private final DiscoveryClient discovery;

  Balancers(
      LoadBalancerClient balancer,
      ReactorLoadBalancerExchangeFilterFunction filter,
      DiscoveryClient discovery) {
    this.discovery = discovery;
    this.filtered = WebClient.builder().filter(filter).build();
    this.balancer = balancer;
  }

  /** With the balancer's filter added by hand. */
  @GetMapping("/filtered")
  Mono<String> filtered(@RequestParam String service) {
    return filtered.get().uri("http://" + service + "/hello").retrieve().bodyToMono(String.class);
  }

  /** As a monitor does. */
  @GetMapping("/actuator/watch")
  int watch(@RequestParam String service) {
    return discovery.getInstances(service).size();
  }

  /**
   * For "tagged" services it keeps untagged calls from the east, in front of the stock balancer.
   */
  @Bean
  static LoadBalancerClientFactory factory(
      LoadBalancerClientsProperties properties,
      List<LoadBalancerClientSpecification> configurations) {
    var factory =
        new LoadBalancerClientFactory(properties) {
          @Override
          public ReactiveLoadBalancer<ServiceInstance> getInstance(String service) {
            if (!service.startsWith("tagged")) {
              return super.getInstance(service);
            }
            var supplier = getInstance(service, ServiceInstanceListSupplier.class);
            return (ReactorServiceInstanceLoadBalancer)
                request ->
                    supplier
                        .get(request)
                        .next()
                        .map(
                            all ->
                                new DefaultResponse(
                                    all.stream()
                                        .filter(
                                            each -> !"east".equals(each.getMetadata().get("zone")))
                                        .findFirst()
                                        .orElse(all.get(0))));
          }
        };
    factory.setConfigurations(configurations);
    return factory;
  }

  /** As a client that the starter does not know would. */
  @GetMapping("/actuator/choose")
  int choose(@RequestParam String service) {
    return balancer.choose(service).getPort();
  }
}

class PerService {
  @Bean
  ServiceInstanceListSupplier supplier(ConfigurableApplicationContext context) {
    ServiceInstanceListSupplierBuilder stock =
        ServiceInstanceListSupplier.builder().withBlockingDiscoveryClient();
    return switch (kind(context)) {
      case "zone" -> stock.withCaching().withZonePreference("east").build(context);
      case "hint" -> stock.withCaching().withHints().build(context);
      case "health" -> stock.withHealthChecks(WebClient.create()).build(context);
      case "same" -> stock.withCaching().withSameInstancePreference().build(context);
      case "cached" -> new OwnCache(stock.build(context));
      default -> stock.withCaching().build(context);
    };
  }

  @Bean
  ReactorServiceInstanceLoadBalancer balancer(ConfigurableApplicationContext context) {
    var suppliers = context.getBeanProvider(ServiceInstanceListSupplier.class);
    if (kind(context).equals("discovering")) {
      String service = LoadBalancerClientFactory.getName(context.getEnvironment());
      var first =
          context.getBean(DiscoveryClient.class).getInstances(service).stream()
              .filter(each -> "v1".equals(each.getMetadata().get("version")))
              .findFirst()
              .orElseThrow();
      return request -> Mono.just(new DefaultResponse(first));
    }
    if (!kind(context).equals("own")) {
      return new RandomLoadBalancer(
          suppliers, LoadBalancerClientFactory.getName(context.getEnvironment()));
    }
    return request ->
        suppliers
            .getObject()
            .get()
            .next()
            .map(
                instances -> {
                  instances.sort(
                      (a, b) ->
                          a.getMetadata().get("version").compareTo(b.getMetadata().get("version")));
                  return new DefaultResponse(instances.get(0));
                });
  }

  private static String kind(ConfigurableApplicationContext context) {
    return LoadBalancerClientFactory.getName(context.getEnvironment()).split("-")[0];
  }

  static class OwnCache extends DelegatingServiceInstanceListSupplier {
    private final Flux<List<ServiceInstance>> cached =
        Flux.defer(() -> delegate.get()).cache(Duration.ofHours(1));

    OwnCache(ServiceInstanceListSupplier delegate) {
      super(delegate);
    }

    @Override
    public Flux<List<ServiceInstance>> get() {
      return cached;
    }
  }
}
