package sample.servlet;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import sample.Hello;

@RestController
class BlockingHello {
  private final Hello hello;

  BlockingHello(Hello hello) {
    this.hello = hello;
  }

  @GetMapping("/hello")
  String hello(
      @RequestParam(defaultValue = "0") long ms,
      @RequestHeader(name = "Nacosctl-Caller", required = false) String caller) {
    return ms == 0 ? hello.now(caller) : hello.later(ms, caller).block();
  }
}
