package greeter;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.dubbo.common.stream.StreamObserver;
import org.apache.dubbo.config.annotation.DubboService;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@Profile("provider")
@EnableScheduling
@RestController
class Provider {
  private final AtomicInteger calls = new AtomicInteger();
  private final AtomicInteger waiting = new AtomicInteger();
  private final AtomicInteger jobs = new AtomicInteger();
  private volatile CountDownLatch released = new CountDownLatch(1);
  private volatile boolean failing;

  @Value("${greeter.release}")
  private String release;

  @Bean
  @DubboService(version = "1.0.0", group = "${greeter.group}")
  Greeter.Hello hello() {
    return new Greeter.Hello() {
      @Override
      public String release(int ms) {
        return answer(ms);
      }

      @Override
      public void stream(int ms, StreamObserver<String> answers) {
        Runnable later =
            () -> {
              answers.onNext(answer(ms));
              answers.onCompleted();
            };
        CompletableFuture.runAsync(later, task -> new Thread(task).start());
      }
    };
  }

  @Bean
  @DubboService(version = "1.0.0", group = "${greeter.group}")
  Greeter.Goodbye goodbye() {
    return this::answer;
  }

  @Scheduled(fixedDelay = 200)
  void job() {
    jobs.incrementAndGet();
  }

  @GetMapping("/hello")
  String overHttp() {
    return release;
  }

  @GetMapping("/actuator/stats")
  Map<String, Integer> stats() {
    return Map.of("calls", calls.get(), "waiting", waiting.get(), "jobs", jobs.get());
  }

  @PostMapping("/actuator/release")
  void releaseSlowCalls() {
    CountDownLatch held = released;
    released = new CountDownLatch(1);
    held.countDown();
  }

  @PostMapping("/actuator/fail")
  void fail(boolean on) {
    failing = on;
  }

  private String answer(int ms) {
    calls.incrementAndGet();
    if (failing) {
      throw new IllegalStateException("told to fail");
    }
    if (ms > 0) {
      CountDownLatch held = released;
      waiting.incrementAndGet();
      try {
        held.await(ms, TimeUnit.MILLISECONDS);
      } catch (InterruptedException e) {
        throw new IllegalStateException(e);
      } finally {
        waiting.decrementAndGet();
      }
    }
    return release;
  }
}
