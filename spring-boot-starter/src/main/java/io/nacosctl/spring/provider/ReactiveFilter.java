package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.provider.Requests.Request;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.RequestPath;
import org.springframework.http.server.reactive.AbstractServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Counts requests on WebFlux. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class ReactiveFilter implements WebFilter {
  /** Its return type changed in Spring 6. */
  private static final Method STATUS =
      ClassUtils.getMethod(ServerHttpResponse.class, "getStatusCode");

  private final Requests requests;

  ReactiveFilter(Requests requests) {
    this.requests = requests;
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    ServerHttpRequest request = exchange.getRequest();
    if (isManagement(request)) {
      return chain.filter(exchange);
    }
    ServerHttpResponse response = exchange.getResponse();
    HttpHeaders headers = request.getHeaders();
    Request call =
        requests.begin(
            headers.getFirst(Names.CALLER_HEADER),
            () ->
                Peer.of(
                    serversOwn(request), Peer.ip(request.getRemoteAddress()), headers::getFirst),
            headers::getFirst,
            () -> response.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE));
    Mono<Void> handled = Mono.defer(() -> chain.filter(exchange));
    if (requests.outcomes != null) {
      handled = counted(handled, call, exchange);
    }
    return handled.doFinally(signal -> call.end());
  }

  private static Mono<Void> counted(Mono<Void> handled, Request call, ServerWebExchange exchange) {
    ServerHttpResponse response = exchange.getResponse();
    Runnable byStatus =
        () ->
            call.count(
                String.valueOf(ReflectionUtils.invokeMethod(STATUS, response)).startsWith("5"),
                exchange::getAttribute);
    return handled
        .doOnSuccess(nothing -> byStatus.run())
        .doOnCancel(byStatus) // or the calls that are too slow for their callers would go unseen
        .doOnError(
            error -> {
              if (response.isCommitted()) {
                call.count(true, exchange::getAttribute);
              } else {
                // A handler further out sets the status, which is 404 for an unknown path.
                exchange.getAttributes().put(Requests.HANDLED, true);
                response.beforeCommit(() -> Mono.fromRunnable(byStatus));
              }
            });
  }

  private boolean isManagement(ServerHttpRequest request) {
    Management management = requests.management;
    // Unlike a servlet filter, this one also runs in the management server.
    InetSocketAddress local = management.hasOwnPort() ? request.getLocalAddress() : null;
    RequestPath path = request.getPath();
    return local != null && management.isOwnPort(local.getPort())
        || management.covers(
            path.value(), path.contextPath().value().length(), request.getHeaders()::getFirst);
  }

  private static Object serversOwn(ServerHttpRequest request) {
    try {
      return ((AbstractServerHttpRequest) request).getNativeRequest();
    } catch (RuntimeException decoratedOrMock) {
      return null;
    }
  }
}
