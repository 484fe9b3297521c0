package extras;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;

/** More routes for the gateway: one to its service, and one to an address outside Nacos. */
public class Entrance {
  @Bean
  RouteLocator moreRoutes(
      RouteLocatorBuilder routes,
      @Value("${sample.calls}") String service,
      @Value("${sample.outside}") String outside) {
    return routes
        .routes()
        .route(
            route ->
                route.path("/orders/*").filters(each -> each.stripPrefix(1)).uri("lb://" + service))
        .route(route -> route.path("/outside").uri(outside))
        .build();
  }
}
