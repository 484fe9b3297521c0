package extras;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.gateway.server.mvc.config.GatewayMvcProperties;
import org.springframework.cloud.gateway.server.mvc.filter.BeforeFilterFunctions;
import org.springframework.cloud.gateway.server.mvc.filter.LoadBalancerFilterFunctions;
import org.springframework.cloud.gateway.server.mvc.handler.GatewayRouterFunctions;
import org.springframework.cloud.gateway.server.mvc.handler.HandlerFunctions;
import org.springframework.cloud.gateway.server.mvc.handler.RestClientProxyExchange;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.ServerResponse;

/** Gateway MVC: {@code /route} goes to {@code /hello} of the query's {@code service}. */
public class MvcRoutes {
  /** The gateway would take the sample's builder, which is load-balanced. */
  @Bean
  RestClientProxyExchange proxyExchange(GatewayMvcProperties properties) {
    return new RestClientProxyExchange(
        RestClient.builder().requestFactory(new SimpleClientHttpRequestFactory()).build(),
        properties);
  }

  @Bean
  RouterFunction<ServerResponse> route(@Value("${sample.calls}") String service) {
    return GatewayRouterFunctions.route("any")
        .GET("/route", HandlerFunctions.http())
        .before(BeforeFilterFunctions.setPath("/hello"))
        .filter(
            (request, next) ->
                LoadBalancerFilterFunctions.lb(request.param("service").orElse(service))
                    .filter(request, next))
        .build();
  }
}
