package sample.reactive;

import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import sample.Target;

@Configuration(proxyBeanMethods = false)
class Gateway {
  @Bean
  RouteLocator routes(RouteLocatorBuilder routes, Target target) {
    return routes
        .routes()
        .route(
            route ->
                route
                    .path("/route")
                    .filters(filters -> filters.setPath("/hello"))
                    .uri("lb://" + target.service()))
        .build();
  }
}
