package io.nacosctl.spring.work;

import io.nacosctl.spring.InstanceStateEvent;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.springframework.context.ApplicationListener;

/**
 * Jobs that this process times itself. A run that falls due while it is offline is skipped, but a
 * start-up or one-time run is made up when it goes online.
 */
public abstract class Jobs extends Hold implements ApplicationListener<InstanceStateEvent> {
  private static final long FIRST_STATE_SECONDS = 30;

  private final Map<Run, String> runs = new ConcurrentHashMap<>();
  private final CountDownLatch stateKnown = new CountDownLatch(1);

  public Jobs(String name) {
    super(name);
  }

  /** Begins a run, or returns null if it must be skipped. {@code group} is its class or group. */
  public final Run begin(String group, String job, boolean shared) {
    Run run = new Run();
    if (excluded(Stream.of("job " + job, "job " + group + "." + job))) {
      return run;
    }
    awaitFirstState();
    synchronized (this) {
      if (!allowed().covers(shared)) {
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

  /** Has the runs that were put off made up, as far as they are allowed now. */
  public abstract void makeUp();

  /** The jobs whose only or last run is due, and waits for the instance to be online. */
  public abstract Stream<String> lastRunsDue();

  @Override
  public final void follow() {
    // Under the lock, so that a run which has just been let through is counted by now.
    synchronized (this) {
      if (allowed() != Allowed.NOTHING) {
        stateKnown.countDown();
      }
    }
    makeUp();
  }

  /** Calls may have set those timers, and then no other instance has them. */
  @Override
  public final void describe(WorkReport report) {
    if (firstOnline() != 0 && allowed() == Allowed.NOTHING) {
      lastRunsDue()
          .forEach(job -> report.notHeld("job " + job + " (due, and lost if this instance stops)"));
    }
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
