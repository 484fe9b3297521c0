package extras;

import java.util.Map;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** A bad release: it fails, each way that there is, the calls that the good one answers. */
@RestController
public class Broken {
  @GetMapping(
      path = "/hello",
      params = {"order", "!mode"})
  ResponseEntity<String> fail() {
    return ResponseEntity.status(500).body("broken");
  }

  @GetMapping(path = "/hello", params = "fault=handled")
  String handled() {
    throw new UnsupportedOperationException();
  }

  @GetMapping(path = "/hello", params = "fault=handled-later")
  Mono<String> handledLater() {
    return Mono.error(new UnsupportedOperationException());
  }

  @ExceptionHandler(UnsupportedOperationException.class)
  Map<String, Integer> answerWithStatus200() {
    return Map.of("code", 500);
  }

  @GetMapping(path = "/hello", params = "fault=marked-servlet")
  String marked(WebRequest request) {
    request.setAttribute("nacosctl.failed", true, WebRequest.SCOPE_REQUEST);
    return "sorry";
  }

  @GetMapping(path = "/hello", params = "fault=marked-reactive")
  String marked(ServerWebExchange exchange) {
    exchange.getAttributes().put("nacosctl.failed", true);
    return "sorry";
  }

  @GetMapping(path = "/hello", params = "fault=slow")
  String slow() throws InterruptedException {
    Thread.sleep(400);
    return "late";
  }
}
