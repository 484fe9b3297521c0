package extras;

import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import sample.Target;

/** A service in the middle: it names its version in a header, and calls on from other threads. */
@RestController
@EnableAsync
public class Hops {
  private final RestTemplate blocking;
  private final WebClient reactive;
  private final Target target;

  Hops(RestTemplate blocking, @LoadBalanced WebClient.Builder reactive, Target target) {
    this.blocking = blocking;
    this.reactive = reactive.build();
    this.target = target;
  }

  @Bean
  static Filter namesVersion(@Value("${sample.version}") String version) {
    return (request, response, chain) -> {
      ((HttpServletResponse) response).setHeader("Sample-Version", version);
      chain.doFilter(request, response);
    };
  }

  @Async
  @GetMapping(path = "/call", params = "client=Async")
  public CompletableFuture<String> later(@RequestParam Map<String, String> query) {
    return CompletableFuture.completedFuture(blocking.getForObject(target.of(query), String.class));
  }

  @GetMapping(path = "/call", params = "client=Reactor")
  public Mono<String> afterAPause(@RequestParam Map<String, String> query) {
    return Mono.delay(Duration.ofMillis(1))
        .flatMap(tick -> reactive.get().uri(target.of(query)).retrieve().bodyToMono(String.class));
  }

  @GetMapping("/headers")
  public Map<String, String> headers(@RequestHeader Map<String, String> headers) {
    return headers;
  }
}
