package shop.gateway;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Has no routes but its discovery locator's, so it subscribes to every service. */
@SpringBootApplication(proxyBeanMethods = false)
public class Gateway {
  public static void main(String[] args) {
    SpringApplication.run(Gateway.class, args);
  }
}
