package io.nacosctl.spring.consumer;

import static org.springframework.cloud.gateway.filter.ReactiveLoadBalancerClientFilter.LOAD_BALANCER_CLIENT_FILTER_ORDER;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.GATEWAY_SCHEME_PREFIX_ATTR;

import io.nacosctl.spring.protocol.Names;
import java.net.URI;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Spring Cloud Gateway's {@code lb://} routes. */
final class GatewayFilters {
  private static final String CALL = Call.class.getName();

  private GatewayFilters() {}

  /** Outermost, since the response's body is relayed only after the inner filters have finished. */
  static GlobalFilter finishing() {
    return new Filter(
        Ordered.HIGHEST_PRECEDENCE,
        (exchange, chain) -> chain.filter(exchange).doFinally(signal -> end(exchange)));
  }

  static GlobalFilter opening(Dependencies dependencies) {
    return new Filter(
        LOAD_BALANCER_CLIENT_FILTER_ORDER - 1,
        (exchange, chain) -> {
          end(exchange); // the Retry filter comes by again
          URI url = exchange.getAttribute(GATEWAY_REQUEST_URL_ATTR);
          if (url == null || url.getHost() == null || !isBalanced(url, exchange)) {
            return chain.filter(exchange);
          }
          Call call = dependencies.get(url.getHost()).open();
          exchange.getAttributes().put(CALL, call);
          return chain.filter(exchange).contextWrite(context -> context.put(Call.class, call));
        });
  }

  static GlobalFilter sending() {
    return new Filter(
        LOAD_BALANCER_CLIENT_FILTER_ORDER + 1,
        (exchange, chain) -> {
          Call call = exchange.getAttribute(CALL);
          String header =
              call == null
                  ? null
                  : call.send(exchange.getRequiredAttribute(GATEWAY_REQUEST_URL_ATTR)).header;
          if (header == null) {
            return chain.filter(exchange);
          }
          return chain.filter(
              exchange
                  .mutate()
                  .request(request -> request.headers(all -> all.set(Names.CALLER_HEADER, header)))
                  .build());
        });
  }

  private static boolean isBalanced(URI url, ServerWebExchange exchange) {
    return "lb".equals(url.getScheme())
        || "lb".equals(exchange.getAttribute(GATEWAY_SCHEME_PREFIX_ATTR));
  }

  private static void end(ServerWebExchange exchange) {
    Call call = (Call) exchange.getAttributes().remove(CALL);
    if (call != null) {
      call.end();
    }
  }

  private static final class Filter implements GlobalFilter, Ordered {
    private final int order;
    private final GatewayFilter body;

    Filter(int order, GatewayFilter body) {
      this.order = order;
      this.body = body;
    }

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
