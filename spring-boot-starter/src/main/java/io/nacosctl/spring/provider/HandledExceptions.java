package io.nacosctl.spring.provider;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Notes that an exception handler has answered, of which WebFlux leaves no trace. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class HandledExceptions implements HandlerResultHandler {
  private final Requests requests;
  private final ObjectProvider<HandlerResultHandler> handlers;

  HandledExceptions(Requests requests, ObjectProvider<HandlerResultHandler> handlers) {
    this.requests = requests;
    this.handlers = handlers;
  }

  @Override
  public boolean supports(HandlerResult result) {
    return requests.outcomes != null
        && result.getReturnTypeSource().hasMethodAnnotation(ExceptionHandler.class)
        && usualHandler(result) != null;
  }

  @Override
  public Mono<Void> handleResult(ServerWebExchange exchange, HandlerResult result) {
    exchange.getAttributes().put(Requests.HANDLED, true);
    return usualHandler(result).handleResult(exchange, result);
  }

  private HandlerResultHandler usualHandler(HandlerResult result) {
    return handlers
        .orderedStream()
        .filter(handler -> handler != this && handler.supports(result))
        .findFirst()
        .orElse(null);
  }
}
