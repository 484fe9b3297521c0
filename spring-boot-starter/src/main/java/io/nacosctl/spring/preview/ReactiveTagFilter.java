package io.nacosctl.spring.preview;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Holds a request's tag on WebFlux, in its Reactor context. */
@Order(PreviewAutoConfiguration.FILTER_ORDER)
final class ReactiveTagFilter implements WebFilter {
  /** Its parameter's type changed in Spring 7. */
  private static final Method REMOVE =
      ClassUtils.getMethod(
          HttpHeaders.class,
          "remove",
          ClassUtils.hasMethod(HttpHeaders.class, "remove", String.class)
              ? String.class
              : Object.class);

  private final OwnPreview own;

  ReactiveTagFilter(OwnPreview own) {
    this.own = own;
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    HttpHeaders headers = exchange.getRequest().getHeaders();
    if (TagHeaders.value(headers::getFirst) == null) {
      return chain.filter(exchange);
    }
    PreviewTag tag = own.receive(headers::getFirst);
    ServerWebExchange without =
        exchange.mutate().request(each -> each.headers(ReactiveTagFilter::hideTag)).build();
    if (tag == null) {
      return chain.filter(without);
    }
    exchange.getAttributes().put(PreviewTag.ATTRIBUTE, tag);
    ServerHttpResponse response = exchange.getResponse();
    response.beforeCommit(
        () ->
            Mono.fromRunnable(
                () -> {
                  tag.answerTo(response.getHeaders()::set);
                  tag.answerTo(null);
                }));
    Mono<Void> handled = chain.filter(without);
    return PreviewAutoConfiguration.HAS_REACTOR
        ? handled.contextWrite(context -> context.put(PreviewTag.class, tag))
        : handled;
  }

  private static void hideTag(HttpHeaders headers) {
    List<String> cookies = new ArrayList<>();
    headers.forEach(
        (name, values) -> {
          if (TagHeaders.COOKIE.equalsIgnoreCase(name)) {
            cookies.addAll(values);
          }
        });
    ReflectionUtils.invokeMethod(REMOVE, headers, PreviewTag.HEADER);
    ReflectionUtils.invokeMethod(REMOVE, headers, TagHeaders.COOKIE);
    TagHeaders.without(TagHeaders.COOKIE, cookies)
        .forEach(each -> headers.add(TagHeaders.COOKIE, each));
  }
}
