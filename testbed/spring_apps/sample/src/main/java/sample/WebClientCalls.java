package sample;

import java.time.Duration;
import java.util.Map;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

@RestController
class WebClientCalls {
  private final WebClient client;
  private final Target target;

  WebClientCalls(@LoadBalanced WebClient.Builder builder, Target target) {
    this.client = builder.build();
    this.target = target;
  }

  /** With {@code cancel}, gives up after that many milliseconds. */
  @GetMapping(path = "/call", params = "client=WebClient")
  Mono<String> call(@RequestParam Map<String, String> query) {
    WebClient.ResponseSpec response = client.get().uri(target.of(query)).retrieve();
    Mono<String> body =
        "events".equals(query.get("mode"))
            ? response.bodyToFlux(String.class).last()
            : response.bodyToMono(String.class);
    String cancel = query.get("cancel");
    return cancel == null ? body : body.timeout(Duration.ofMillis(Long.parseLong(cancel)));
  }
}
