package sample;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.annotation.Bean;
import org.springframework.web.reactive.function.client.WebClient;

@SpringBootApplication(proxyBeanMethods = false)
public class Sample {
  public static void main(String[] args) {
    SpringApplication.run(Sample.class, args);
  }

  @Bean
  @LoadBalanced
  WebClient.Builder balancedWebClient() {
    return WebClient.builder();
  }
}
