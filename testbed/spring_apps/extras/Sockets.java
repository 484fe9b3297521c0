package extras;

import java.util.Map;
import org.springframework.context.annotation.Bean;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.handler.SimpleUrlHandlerMapping;
import org.springframework.web.reactive.socket.WebSocketHandler;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** On WebFlux, a WebSocket to {@code /hello} that stays open until the client closes it. */
public class Sockets {
  @Bean
  HandlerMapping openSockets() {
    WebSocketHandler silent = session -> session.receive().then();
    return new SimpleUrlHandlerMapping(Map.of("/hello", silent), -2) {
      @Override
      public Mono<Object> getHandlerInternal(ServerWebExchange exchange) {
        return exchange.getRequest().getHeaders().getUpgrade() == null
            ? Mono.empty()
            : super.getHandlerInternal(exchange);
      }
    };
  }
}
