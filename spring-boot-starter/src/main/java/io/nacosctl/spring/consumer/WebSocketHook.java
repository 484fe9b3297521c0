package io.nacosctl.spring.consumer;

import io.nacosctl.spring.consumer.Call.Attempt;
import io.nacosctl.spring.protocol.Names;
import java.net.URI;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.http.HttpHeaders;
import org.springframework.web.reactive.socket.WebSocketHandler;
import org.springframework.web.reactive.socket.client.WebSocketClient;
import reactor.core.publisher.Mono;

/**
 * The WebSockets that a gateway relays. Its filters end with the client's handshake, and only then
 * does it connect to the instance, so that connection is a call of its own.
 */
final class WebSocketHook extends ClientHook {
  WebSocketHook(Dependencies dependencies) {
    super(dependencies, "execute");
  }

  @Override
  boolean prepare(Object bean) {
    return bean instanceof WebSocketClient;
  }

  @Override
  Object around(MethodInvocation invocation) throws Throwable {
    Object[] arguments = invocation.getArguments();
    if (!(arguments[1] instanceof HttpHeaders)
        || ((HttpHeaders) arguments[1]).getFirst(Names.CALLER_HEADER) == null) {
      return invocation.proceed();
    }
    WebSocketClient client = (WebSocketClient) invocation.getThis();
    URI url = (URI) arguments[0];
    HttpHeaders headers = (HttpHeaders) arguments[1];
    WebSocketHandler handler = (WebSocketHandler) arguments[2];
    return Mono.deferContextual(
        context -> {
          Call routed = context.getOrDefault(Call.class, null);
          if (routed == null) {
            return client.execute(url, headers, handler);
          }
          return Mono.using(
              routed.dependency::open,
              call -> {
                call.chosenByStock = routed.chosenByStock;
                Attempt attempt = call.tagged(routed.tag).send(url);
                attempt.markStream();
                if (attempt.uri != url) {
                  attempt.replaceHeaders(headers::set);
                }
                return client.execute(attempt.uri, headers, handler);
              },
              Call::end);
        });
  }
}
