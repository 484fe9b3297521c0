package shop.orders;

import java.io.IOException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.context.config.annotation.RefreshScope;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

/** The service that is released. */
@SpringBootApplication(proxyBeanMethods = false)
public class Orders {
  private static final ScheduledExecutorService TICKS =
      Executors.newSingleThreadScheduledExecutor();

  public static void main(String[] args) {
    SpringApplication.run(Orders.class, args);
  }

  @RefreshScope
  @RestController
  static class Api {
    @Value("${spring.cloud.nacos.discovery.metadata.version}")
    private String version;

    /** From Nacos config. */
    @Value("${shop.greeting}")
    private String greeting;

    @GetMapping("/hello")
    public String hello() {
      return greeting + " " + version;
    }

    /** A stream that never ends. */
    @GetMapping("/events")
    public SseEmitter events() {
      SseEmitter stream = new SseEmitter(0L);
      TICKS.scheduleWithFixedDelay(() -> tick(stream), 0, 200, TimeUnit.MILLISECONDS);
      return stream;
    }

    private void tick(SseEmitter stream) {
      try {
        stream.send(version);
      } catch (IOException gone) {
        throw new IllegalStateException(gone); // ends the ticks
      }
    }
  }
}
