package extras;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestTemplate;

/** A whole application that needs neither WebFlux nor Feign nor Spring Retry. */
@EnableAutoConfiguration
@RestController
public class Lean {
  private final RestTemplate client = new RestTemplate();

  public static void main(String[] args) {
    SpringApplication.run(Lean.class, args);
  }

  @Bean
  @LoadBalanced
  RestTemplate client() {
    return client;
  }

  @GetMapping("/hello")
  String hello() {
    return "lean";
  }

  @GetMapping("/actuator/call")
  String call(@RequestParam String to) {
    return client.getForObject(to, String.class);
  }
}
