package extras;

import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR;

import java.net.URI;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.loadbalancer.LoadBalancerUriTools;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A team's own filters in a gateway. */
public class OwnFilters {
  @Bean
  RouteLocator ownRoutes(
      RouteLocatorBuilder routes, @Value("${own.service:nobody}") String service) {
    return routes
        .routes()
        .route(
            route ->
                route
                    .path("/own")
                    .filters(filters -> filters.setPath("/hello"))
                    .uri("gray://" + service))
        .build();
  }

  /** Resolves {@code gray://} to the first instance of v1 that it ever saw. */
  @Bean
  GlobalFilter ownScheme(DiscoveryClient discovery) {
    Map<String, ServiceInstance> kept = new ConcurrentHashMap<>();
    return new At(
        10_200,
        (exchange, chain) -> {
          URI url = exchange.getRequiredAttribute(GATEWAY_REQUEST_URL_ATTR);
          if (url.getScheme().equals("gray")) {
            ServiceInstance instance =
                kept.computeIfAbsent(
                    url.getHost(),
                    service ->
                        discovery.getInstances(service).stream()
                            .filter(each -> "v1".equals(each.getMetadata().get("version")))
                            .findFirst()
                            .orElseThrow());
            exchange
                .getAttributes()
                .put(
                    GATEWAY_REQUEST_URL_ATTR,
                    LoadBalancerUriTools.reconstructURI(instance, exchange.getRequest().getURI()));
          }
          return chain.filter(exchange);
        });
  }

  /**
   * Blocks for {@code login} milliseconds on another thread, and goes on though the client has
   * left.
   */
  @Bean
  GlobalFilter slowLogin() {
    return new At(
        0,
        (exchange, chain) -> {
          String ms = exchange.getRequest().getQueryParams().getFirst("login");
          if (ms == null) {
            return chain.filter(exchange);
          }
          return Mono.defer(
                  () -> {
                    new CompletableFuture<Void>()
                        .completeOnTimeout(null, Long.parseLong(ms), TimeUnit.MILLISECONDS)
                        .join();
                    return chain.filter(exchange);
                  })
              .subscribeOn(Schedulers.boundedElastic());
        });
  }

  private record At(int order, GatewayFilter body) implements GlobalFilter, Ordered {
    @Override
    public int getOrder() {
      return order;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
      return body.filter(exchange, chain);
    }
  }
}
