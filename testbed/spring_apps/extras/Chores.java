package extras;

import io.nacosctl.spring.InstanceStateEvent;
import io.nacosctl.spring.Work;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.springframework.context.event.EventListener;
import org.springframework.core.annotation.Order;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** An application's own work and listeners, which a test can watch and make misbehave. */
@RestController
public class Chores implements Work {
  private final List<Map<String, Object>> events = new CopyOnWriteArrayList<>();
  private final List<String> calls = new CopyOnWriteArrayList<>();
  private volatile int inFlight;
  private volatile boolean failing;

  @Override
  public String name() {
    return "chores";
  }

  @Override
  public void start() {
    note("start");
  }

  @Override
  public void stop() {
    note("stop");
  }

  @Override
  public int inFlight() {
    return inFlight;
  }

  private void note(String call) {
    if (failing) {
      calls.add("failed " + call);
      throw new IllegalStateException("told to fail");
    }
    calls.add(call);
  }

  @Order(1)
  @EventListener
  void stuck(InstanceStateEvent event) throws InterruptedException {
    new CountDownLatch(1).await();
  }

  @Order(2)
  @EventListener
  void broken(InstanceStateEvent event) {
    throw new IllegalStateException("a listener that always fails");
  }

  @Order(3)
  @EventListener
  void attentive(InstanceStateEvent event) {
    events.add(
        Map.of(
            "id",
            event.getInstanceId(),
            "online",
            event.isOnline(),
            "changed",
            event.isChanged(),
            "instances",
            event.getInstances().keySet()));
  }

  @GetMapping("/fail")
  Mono<String> fail(@RequestParam(defaultValue = "false") boolean later) {
    IllegalStateException failure = new IllegalStateException("asked to fail");
    if (later) {
      return Mono.error(failure);
    }
    throw failure;
  }

  @GetMapping("/actuator/chores")
  Map<String, Object> journal() {
    return Map.of("events", events, "calls", calls);
  }

  @PostMapping("/actuator/chores")
  void behave(
      @RequestParam(defaultValue = "0") int inFlight,
      @RequestParam(defaultValue = "false") boolean failing) {
    this.inFlight = inFlight;
    this.failing = failing;
  }
}
