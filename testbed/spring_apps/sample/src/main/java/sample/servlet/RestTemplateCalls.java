package sample.servlet;

import java.util.Map;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestTemplate;
import sample.Target;

@RestController
class RestTemplateCalls {
  private final RestTemplate client;
  private final Target target;

  RestTemplateCalls(RestTemplate client, Target target) {
    this.client = client;
    this.target = target;
  }

  @GetMapping("/call")
  String call(@RequestParam Map<String, String> query) {
    return client.getForObject(target.of(query), String.class);
  }

  @Configuration(proxyBeanMethods = false)
  static class Beans {
    @Bean
    @LoadBalanced
    RestTemplate balancedRestTemplate() {
      return new RestTemplate();
    }
  }
}
