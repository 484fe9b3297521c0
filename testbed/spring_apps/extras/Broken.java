package extras;

import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A bad release: it answers 500 to the calls that the good one answers. */
@RestController
public class Broken {
  @GetMapping(
      path = "/hello",
      params = {"order", "!mode"})
  ResponseEntity<String> fail() {
    return ResponseEntity.status(500).body("broken");
  }
}
