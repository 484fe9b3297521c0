package io.nacosctl.spring.work;

import io.nacosctl.spring.InstanceStateEvent;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.springframework.context.ApplicationListener;

/** Jobs that this process times itself. A run that falls due while it is offline is skipped. */
public abstract class Jobs extends Hold implements ApplicationListener<InstanceStateEvent> {
  private static final long FIRST_STATE_SECONDS = 30;

  private final Map<Run, String> runs = new ConcurrentHashMap<>();
  private final CountDownLatch stateKnown = new CountDownLatch(1);
  private volatile boolean online;

  public Jobs(String name) {
    super(name);
  }

  /** Begins a run, or returns null if it must be skipped. {@code group} is its class or group. */
  public final Run begin(String group, String job) {
    Run run = new Run();
    if (excluded(Stream.of("job " + job, "job " + group + "." + job))) {
      return run;
    }
    awaitFirstState();
    synchronized (this) {
      if (!online) {
        return null;
      }
      runs.put(run, "job " + job);
    }
    return run;
  }

  /** Many jobs first fall due a moment before the instance learns that it started online. */
  private void awaitFirstState() {
    try {
      stateKnown.await(FIRST_STATE_SECONDS, TimeUnit.SECONDS);
      stateKnown.countDown();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  public final boolean online() {
    return online;
  }

  @Override
  public void start() {
    online = true;
    stateKnown.countDown();
  }

  @Override
  public synchronized void stop() {
    online = false;
  }

  @Override
  public final void onApplicationEvent(InstanceStateEvent event) {
    if (!event.isOnline()) {
      stateKnown.countDown();
    }
  }

  @Override
  public final Stream<String> running() {
    return runs.values().stream();
  }

  public final class Run {
    public void end() {
      runs.remove(this);
    }
  }
}
