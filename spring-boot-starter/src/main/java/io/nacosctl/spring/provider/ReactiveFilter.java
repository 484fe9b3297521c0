package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.provider.Callers.Caller;
import java.net.InetSocketAddress;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.RequestPath;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Counts requests on WebFlux. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class ReactiveFilter implements WebFilter {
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
    return chain.filter(exchange).doFinally(signal -> requests.end(caller));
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
