package greeter;

import org.apache.dubbo.common.stream.StreamObserver;
import org.apache.dubbo.config.spring.context.annotation.EnableDubbo;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Provides two interfaces, or calls one through each level of Dubbo's service discovery. */
@EnableDubbo
@SpringBootApplication(proxyBeanMethods = false)
public class Greeter {
  /** Each method answers with the provider's release, after that many milliseconds. */
  public interface Hello {
    String release(int ms);

    void stream(int ms, StreamObserver<String> answers);
  }

  public interface Goodbye {
    String release(int ms);
  }

  public static void main(String[] args) {
    SpringApplication.run(Greeter.class, args);
  }
}
