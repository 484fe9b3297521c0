package sample.servlet;

import java.util.Map;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import sample.Target;

@RestController
class RestClientCalls {
  private final RestClient client;
  private final Target target;

  RestClientCalls(@LoadBalanced RestClient.Builder builder, Target target) {
    this.client = builder.build();
    this.target = target;
  }

  @GetMapping(path = "/call", params = "client=RestClient")
  String call(@RequestParam Map<String, String> query) {
    return client.get().uri(target.of(query)).retrieve().body(String.class);
  }

  @Configuration(proxyBeanMethods = false)
  static class Beans {
    @Bean
    @LoadBalanced
    RestClient.Builder balancedRestClient() {
      // The default here would be Reactor Netty's, which gives up on a slow call after 10 s.
      return RestClient.builder().requestFactory(new SimpleClientHttpRequestFactory());
    }
  }
}
