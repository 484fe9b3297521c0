package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.provider.Callers.Caller;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.RequestPath;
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
    Caller caller =
        requests.begin(
            request.getHeaders().getFirst(Names.CALLER_HEADER), request, ReactiveFilter::remoteIp);
    Mono<Void> handled = chain.filter(exchange);
    if (requests.outcomes != null) {
      handled = counted(handled, exchange.getResponse());
    }
    return handled.doFinally(signal -> requests.end(caller));
  }

  private Mono<Void> counted(Mono<Void> handled, ServerHttpResponse response) {
    Runnable byStatus =
        () ->
            requests.count(
                String.valueOf(ReflectionUtils.invokeMethod(STATUS, response)).startsWith("5"));
    return handled
        .doOnSuccess(nothing -> byStatus.run())
        .doOnError(
            error -> {
              if (response.isCommitted()) {
                requests.count(true);
              } else {
                // WebFlux carries a 404 as an exception too; the handler further out sets the
                // status.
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
            path.value(),
            path.contextPath().value().length(),
            request.getHeaders().getFirst(HttpHeaders.USER_AGENT));
  }

  private static String remoteIp(ServerHttpRequest request) {
    InetSocketAddress remote = request.getRemoteAddress();
    if (remote == null) {
      return Names.MORE;
    }
    return remote.isUnresolved() ? remote.getHostString() : remote.getAddress().getHostAddress();
  }
}
