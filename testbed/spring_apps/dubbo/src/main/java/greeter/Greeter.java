package greeter;

import org.apache.dubbo.config.annotation.DubboReference;
import org.apache.dubbo.config.annotation.DubboService;
import org.apache.dubbo.config.spring.context.annotation.EnableDubbo;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Provides two interfaces, or calls one through each level of Dubbo's service discovery. */
@EnableDubbo
@SpringBootApplication(proxyBeanMethods = false)
public class Greeter {
  public interface Hello {
    String release();
  }

  public interface Goodbye {
    String release();
  }

  public static void main(String[] args) {
    SpringApplication.run(Greeter.class, args);
  }

  @Bean
  @Profile("provider")
  @DubboService(version = "1.0.0", group = "${greeter.group}")
  Hello hello(@Value("${greeter.release}") String release) {
    return () -> release;
  }

  @Bean
  @Profile("provider")
  @DubboService(version = "1.0.0", group = "${greeter.group}")
  Goodbye goodbye(@Value("${greeter.release}") String release) {
    return () -> release;
  }

  @RestController
  @Profile("consumer")
  static class Calls {
    @DubboReference(
        version = "1.0.0",
        group = "${greeter.group}",
        providedBy = "${greeter.group}",
        retries = 0,
        timeout = 9000,
        parameters = {"migration.step", "FORCE_APPLICATION"})
    private Hello hello;

    @DubboReference(
        version = "1.0.0",
        group = "${greeter.group}",
        retries = 0,
        timeout = 9000,
        parameters = {"migration.step", "FORCE_INTERFACE"})
    private Goodbye goodbye;

    @GetMapping("/call")
    String call() {
      return hello.release() + " " + goodbye.release();
    }
  }
}
