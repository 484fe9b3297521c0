package shop.storefront;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClients;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Calls the orders by Feign, through a balancer of its own. */
@RestController
@EnableFeignClients
@LoadBalancerClients(defaultConfiguration = LaneBalancer.Setup.class)
@SpringBootApplication(proxyBeanMethods = false)
public class Storefront {
  private final OrdersClient orders;

  Storefront(OrdersClient orders) {
    this.orders = orders;
  }

  public static void main(String[] args) {
    SpringApplication.run(Storefront.class, args);
  }

  @GetMapping("/hello")
  String hello() {
    return orders.hello();
  }

  @FeignClient("orders")
  interface OrdersClient {
    @GetMapping("/hello")
    String hello();
  }
}
