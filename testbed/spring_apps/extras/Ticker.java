package extras;

import java.time.Duration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;

/** An event stream that never ends. */
@RestController
public class Ticker {
  @GetMapping(path = "/ticks", produces = "text/event-stream")
  Flux<Long> ticks() {
    return Flux.interval(Duration.ZERO, Duration.ofMillis(200));
  }
}
