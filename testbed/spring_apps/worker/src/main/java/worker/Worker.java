package worker;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Each kind of work is a profile. Nothing here knows of the starter. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableScheduling
@EnableAsync
@RestController
public class Worker {
  @Value("${worker.version}")
  private String version;

  public static void main(String[] args) {
    System.setProperty("h2.bindAddress", "127.0.0.1");
    SpringApplication.run(Worker.class, args);
  }

  @GetMapping("/hello")
  String hello() {
    return version;
  }
}
