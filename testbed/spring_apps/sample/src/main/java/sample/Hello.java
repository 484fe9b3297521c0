package sample;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Answers with this version, after {@code ms} milliseconds or as soon as it is released. */
@RestController
public class Hello {
  private final String version;
  private final AtomicLong calls = new AtomicLong();
  private final AtomicLong waiting = new AtomicLong();
  private final AtomicReference<CompletableFuture<Void>> release =
      new AtomicReference<>(new CompletableFuture<>());
  private volatile long lastCall;
  private volatile String lastCaller = "";

  Hello(@Value("${sample.version}") String version) {
    this.version = version;
  }

  public String now(String caller) {
    calls.incrementAndGet();
    lastCall = System.currentTimeMillis();
    lastCaller = caller == null ? "" : caller;
    return version;
  }

  @GetMapping(path = "/hello", params = "mode=async")
  public Mono<String> later(
      @RequestParam(defaultValue = "0") long ms,
      @RequestHeader(name = "Nacosctl-Caller", required = false) String caller) {
    Mono<String> answer = Mono.just(now(caller));
    return ms == 0 ? answer : pause(ms).then(answer);
  }

  /** Sends the headers and the first character at once. */
  @GetMapping(path = "/hello", params = "mode=stream", produces = "text/plain")
  Flux<String> stream(
      @RequestParam(defaultValue = "0") long ms,
      @RequestHeader(name = "Nacosctl-Caller", required = false) String caller) {
    return Flux.concat(
        Mono.just(version.substring(0, 1)), later(ms, caller).map(all -> all.substring(1)));
  }

  /** Server-sent events: one at once, and one more at the end. */
  @GetMapping(path = "/hello", params = "mode=events", produces = "text/event-stream")
  Flux<String> events(
      @RequestParam(defaultValue = "0") long ms,
      @RequestHeader(name = "Nacosctl-Caller", required = false) String caller) {
    return Flux.concat(Mono.just(version), later(ms, caller));
  }

  @PostMapping("/actuator/release")
  void release() {
    release.getAndSet(new CompletableFuture<>()).complete(null);
  }

  @GetMapping("/actuator/stats")
  Map<String, Object> stats() {
    Map<String, Object> stats = new LinkedHashMap<>();
    stats.put("calls", calls.get());
    stats.put("waiting", waiting.get());
    stats.put("last_call", lastCall / 1000.0);
    stats.put("last_caller", lastCaller);
    return stats;
  }

  private Mono<Void> pause(long ms) {
    // A copy, since a caller that hangs up cancels the future that it waits for.
    Mono<Void> released = Mono.fromFuture(release.get().thenApply(nothing -> nothing));
    waiting.incrementAndGet();
    return released
        .timeout(Duration.ofMillis(ms), Mono.empty())
        .doFinally(signal -> waiting.decrementAndGet());
  }
}
