package greeter.cloud;

import greeter.Greeter;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.web.client.RestTemplate;

@Profile("consumer")
@Configuration(proxyBeanMethods = false)
class OverHttp {
  @Bean
  @LoadBalanced
  RestTemplate rest() {
    return new RestTemplate();
  }

  @Bean
  Greeter.Goodbye http(RestTemplate rest, @Value("${greeter.group}") String service) {
    return ms -> rest.getForObject("http://" + service + "/hello", String.class);
  }
}
