package greeter;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.dubbo.common.stream.StreamObserver;
import org.apache.dubbo.config.annotation.DubboReference;
import org.apache.dubbo.config.spring.ReferenceBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Each reference is a bean, named for its level of discovery and its protocol. */
@Profile("consumer")
@RestController
public class Consumer {
  private final ApplicationContext references;

  Consumer(ApplicationContext references) {
    this.references = references;
  }

  @GetMapping("/call")
  String call(
      @RequestParam(defaultValue = "${greeter.via}") List<String> via,
      @RequestParam(defaultValue = "0") int ms) {
    return via.stream().map(way -> call(way, ms)).collect(Collectors.joining(" "));
  }

  private String call(String way, int ms) {
    if (way.equals("stream")) {
      return stream(ms);
    }
    Object reference = references.getBean(way);
    return reference instanceof Greeter.Hello hello
        ? hello.release(ms)
        : ((Greeter.Goodbye) reference).release(ms);
  }

  private String stream(int ms) {
    CompletableFuture<String> whole = new CompletableFuture<>();
    StringBuffer parts = new StringBuffer();
    StreamObserver<String> answers =
        new StreamObserver<>() {
          @Override
          public void onNext(String part) {
            parts.append(part);
          }

          @Override
          public void onError(Throwable cause) {
            whole.completeExceptionally(cause);
          }

          @Override
          public void onCompleted() {
            whole.complete(parts.toString());
          }
        };
    references.getBean("application-tri", Greeter.Hello.class).stream(ms, answers);
    return whole.join();
  }

  @Profile("consumer")
  @Configuration(proxyBeanMethods = false)
  static class OverDubbo {
    @Bean("application-dubbo")
    @DubboReference(
        version = "1.0.0",
        group = "${greeter.group}",
        providedBy = "${greeter.group}",
        protocol = "dubbo",
        parameters = {"migration.step", "${greeter.step:FORCE_APPLICATION}"})
    ReferenceBean<Greeter.Hello> hello() {
      return new ReferenceBean<>();
    }

    @Bean("interface-dubbo")
    @DubboReference(
        version = "1.0.0",
        group = "${greeter.group}",
        protocol = "dubbo",
        parameters = {"migration.step", "FORCE_INTERFACE"})
    ReferenceBean<Greeter.Goodbye> goodbye() {
      return new ReferenceBean<>();
    }
  }

  @Profile("consumer & tri")
  @Configuration(proxyBeanMethods = false)
  static class OverTri {
    @Bean("application-tri")
    @DubboReference(
        version = "1.0.0",
        group = "${greeter.group}",
        providedBy = "${greeter.group}",
        protocol = "tri",
        parameters = {"migration.step", "FORCE_APPLICATION"})
    ReferenceBean<Greeter.Hello> hello() {
      return new ReferenceBean<>();
    }

    @Bean("interface-tri")
    @DubboReference(
        version = "1.0.0",
        group = "${greeter.group}",
        protocol = "tri",
        parameters = {"migration.step", "FORCE_INTERFACE"})
    ReferenceBean<Greeter.Goodbye> goodbye() {
      return new ReferenceBean<>();
    }
  }
}
