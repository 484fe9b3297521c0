package extras;

import jakarta.annotation.PreDestroy;
import org.springframework.boot.context.event.ApplicationStartedEvent;
import org.springframework.cloud.openfeign.FeignClientBuilder;
import org.springframework.context.event.EventListener;
import org.springframework.web.bind.annotation.GetMapping;

/** 25 Feign clients. Each has a context of its own, which announces that it closes. */
public class ManyClients {
  public interface Client {
    @GetMapping("/hello")
    String hello();
  }

  @EventListener
  void create(ApplicationStartedEvent event) {
    FeignClientBuilder builder = new FeignClientBuilder(event.getApplicationContext());
    for (int n = 0; n < 25; n++) {
      builder.forType(Client.class, "service-" + n).build();
    }
    System.out.println("Created the clients");
  }

  @PreDestroy
  void destroy() {
    System.out.println("PreDestroy has run");
  }
}
