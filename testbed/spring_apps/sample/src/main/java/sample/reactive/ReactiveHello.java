package sample.reactive;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import sample.Hello;

@RestController
class ReactiveHello {
  private final Hello hello;

  ReactiveHello(Hello hello) {
    this.hello = hello;
  }

  @GetMapping("/hello")
  Mono<String> hello(
      @RequestParam(defaultValue = "0") long ms,
      @RequestHeader(name = "Nacosctl-Caller", required = false) String caller) {
    return hello.later(ms, caller);
  }
}
