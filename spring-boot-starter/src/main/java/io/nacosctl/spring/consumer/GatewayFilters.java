package io.nacosctl.spring.consumer;

import static org.springframework.cloud.gateway.filter.ReactiveLoadBalancerClientFilter.LOAD_BALANCER_CLIENT_FILTER_ORDER;
import static org.springframework.cloud.gateway.filter.RouteToRequestUrlFilter.ROUTE_TO_URL_FILTER_ORDER;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.GATEWAY_SCHEME_PREFIX_ATTR;

import io.nacosctl.spring.consumer.Call.Attempt;
import io.nacosctl.spring.preview.PreviewTag;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Spring Cloud Gateway's balanced routes: {@code lb://}, and any scheme that a team's own filter
 * resolves. Such a filter may have any order, so a call is opened at two places and sent at two.
 */
final class GatewayFilters {
  static final int AFTER_ROUTE = ROUTE_TO_URL_FILTER_ORDER + 1;
  static final int BEFORE_BALANCER = LOAD_BALANCER_CLIENT_FILTER_ORDER - 1;
  static final int AFTER_BALANCER = LOAD_BALANCER_CLIENT_FILTER_ORDER + 1;

  /** The filter that relays WebSockets comes next, and the one for HTTP last. */
  static final int BEFORE_RELAY = Ordered.LOWEST_PRECEDENCE - 2;

  private static final List<String> DIRECT = Arrays.asList("http", "https", "ws", "wss", "forward");
  private static final String ATTEMPT = Attempt.class.getName();

  private GatewayFilters() {}

  /** Outermost, since the response's body is relayed only after the inner filters have finished. */
  static GlobalFilter finishing() {
    return new Filter(
        Ordered.HIGHEST_PRECEDENCE,
        (exchange, chain) -> {
          CallSlot slot = new CallSlot();
          exchange.getAttributes().put(CallSlot.ATTRIBUTE, slot);
          return chain.filter(exchange).doFinally(signal -> slot.close());
        });
  }

  static GlobalFilter opening(int order, Dependencies dependencies) {
    return new Filter(
        order,
        (exchange, chain) -> {
          CallSlot slot = exchange.getAttribute(CallSlot.ATTRIBUTE);
          if (slot == null) {
            return chain.filter(exchange);
          }
          if (order == AFTER_ROUTE) { // the Retry filter comes by again
            slot.clear();
            exchange.getAttributes().remove(ATTEMPT);
          }
          String service = service(exchange);
          Call open = slot.call();
          if (service == null || open != null && open.dependency.service.equals(service)) {
            return chain.filter(exchange);
          }
          Dependency dependency = dependencies.get(service);
          PreviewTag tag = exchange.getAttribute(PreviewTag.ATTRIBUTE);
          return TaggedCalls.whenRoutable(
              tag,
              dependency,
              () -> {
                Call call = slot.open(dependency).tagged(tag);
                return chain
                    .filter(exchange)
                    .contextWrite(context -> context.put(Call.class, call));
              });
        });
  }

  static GlobalFilter sending(int order) {
    return new Filter(
        order,
        (exchange, chain) -> {
          CallSlot slot = exchange.getAttribute(CallSlot.ATTRIBUTE);
          Call call = slot == null ? null : slot.call();
          URI url = exchange.getAttribute(GATEWAY_REQUEST_URL_ATTR);
          Attempt sent = exchange.getAttribute(ATTEMPT);
          if (call == null || url == null || sent != null && isSameInstance(sent.uri, url)) {
            return chain.filter(exchange);
          }
          return send(call.send(url), exchange, chain);
        });
  }

  private static Mono<Void> send(
      Attempt attempt, ServerWebExchange exchange, GatewayFilterChain chain) {
    exchange.getAttributes().put(ATTEMPT, attempt);
    exchange.getAttributes().put(GATEWAY_REQUEST_URL_ATTR, attempt.uri);
    ServerWebExchange marked =
        !attempt.addsHeaders() && exchange.getAttribute(PreviewTag.ATTRIBUTE) == null
            ? exchange
            : exchange
                .mutate()
                .request(each -> each.headers(all -> attempt.replaceHeaders(all::set)))
                .build();
    return chain
        .filter(marked)
        .doOnSuccess(
            headersCame -> {
              HttpHeaders headers = exchange.getResponse().getHeaders();
              attempt.answered(headers.getFirst(HttpHeaders.CONTENT_TYPE));
              attempt.heard(headers::getFirst);
            });
  }

  private static boolean isSameInstance(URI one, URI other) {
    return one.getPort() == other.getPort()
        && String.valueOf(one.getHost()).equals(String.valueOf(other.getHost()));
  }

  /** The service that the route names, or null if its URL needs no balancer. */
  private static String service(ServerWebExchange exchange) {
    URI url = exchange.getAttribute(GATEWAY_REQUEST_URL_ATTR);
    if (url == null) {
      return null;
    }
    boolean balanced =
        !DIRECT.contains(url.getScheme())
            || url.getPort() < 0 && exchange.getAttribute(GATEWAY_SCHEME_PREFIX_ATTR) != null;
    return balanced ? url.getHost() : null;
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
