package worker.full;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.DefaultResponse;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.cloud.client.loadbalancer.RequestDataContext;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClients;
import org.springframework.cloud.loadbalancer.core.ReactorServiceInstanceLoadBalancer;
import org.springframework.cloud.loadbalancer.core.RoundRobinLoadBalancer;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.core.env.Environment;
import org.springframework.http.RequestEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestTemplate;

/**
 * Calls another service. One whose name ends in "-tagged" has a balancer of the team's own, and one
 * that ends in "-same" has same-instance preference.
 */
@RestController
@Profile("routing")
@LoadBalancerClients(defaultConfiguration = PerService.class)
class Routing {
  @Autowired private RestTemplate client;

  @Bean
  @LoadBalanced
  static RestTemplate client() {
    return new RestTemplate();
  }

  @GetMapping("/call")
  String call(@RequestParam String service, @RequestParam String tag) {
    var request = RequestEntity.get("http://" + service + "/").header("tag", tag).build();
    return client.exchange(request, String.class).getBody();
  }
}

class PerService {
  private final AtomicInteger turn = new AtomicInteger();

  @Bean
  @ConditionalOnExpression("'${loadbalancer.client.name:}'.endsWith('-same')")
  ServiceInstanceListSupplier sameInstance(ConfigurableApplicationContext context) {
    return ServiceInstanceListSupplier.builder()
        .withBlockingDiscoveryClient()
        .withSameInstancePreference()
        .build(context);
  }

  @Bean
  ReactorServiceInstanceLoadBalancer balancer(
      Environment settings, ObjectProvider<ServiceInstanceListSupplier> suppliers) {
    String service = LoadBalancerClientFactory.getName(settings);
    if (!service.endsWith("-tagged")) {
      return new RoundRobinLoadBalancer(suppliers, service);
    }
    return request -> {
      String tag =
          ((RequestDataContext) request.getContext())
              .getClientRequest()
              .getHeaders()
              .getFirst("tag");
      return suppliers
          .getObject()
          .get(request)
          .next()
          .map(all -> new DefaultResponse(choose(all, tag)));
    };
  }

  private ServiceInstance choose(List<ServiceInstance> all, String tag) {
    var tagged = all.stream().filter(each -> tag.equals(each.getMetadata().get("tag"))).toList();
    return tagged.get(turn.getAndIncrement() % tagged.size());
  }
}
