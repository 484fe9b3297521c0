package io.nacosctl.spring.work;

import io.nacosctl.spring.support.Loop;
import io.nacosctl.spring.support.Threads;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * One listener container. While the instance is offline it is parked: it takes nothing, yet tells
 * the application that it is running. So the application's own start and stop keep their meaning.
 */
public abstract class Listener {
  private static final int FIRST_RETRY_MS = 1000;
  private static final int RETRY_MS = 5000;
  private static final int IDLE_MS = 3_600_000;

  public final Listeners listeners;
  public final ScheduledExecutorService thread = Threads.pool("listener", 1);
  private final Loop loop = new Loop(thread, this::settle);
  private final AtomicInteger switches = new AtomicInteger();
  private volatile int followed;
  private volatile String switchFailure;

  public Listener(Listeners listeners) {
    this.listeners = listeners;
  }

  /** Its queues or topics. */
  public abstract List<String> sources();

  /** Whether the application has it running. */
  public abstract boolean wanted();

  /** Whether other instances may compete for its messages. */
  public boolean shared() {
    return true;
  }

  /** Whether the broker has accepted it, once it has resumed. Must not block. */
  public boolean consuming() {
    return true;
  }

  /** Whether the library has stopped it because of an error. */
  public boolean gaveUp() {
    return false;
  }

  /** Whether it runs out of the starter's reach. */
  public boolean escaped() {
    return false;
  }

  /** Why it is not consuming or gave up; null if no error is known. */
  public String failure() {
    return null;
  }

  /** Whether a message may be in hand. Must not block. */
  public abstract boolean working();

  /** Leaves the parked state, if it is in it. */
  public abstract void resume() throws Exception;

  /** Takes no new message, waits for those in hand however long they take, and parks. */
  public abstract void drain() throws Exception;

  public final String name() {
    return listeners.name() + " " + String.join(",", sources());
  }

  /** Whether the application opted out, naming a source or this {@code id}. */
  public final boolean excluded(String id) {
    Stream<String> names = Stream.concat(sources().stream(), Stream.of(id));
    return listeners.excluded(names.map(each -> listeners.name() + " " + each));
  }

  /** Whether it may take messages. */
  public final boolean open() {
    return listeners.allowed().covers(shared());
  }

  final boolean busy() {
    return followed != switches.get() || working();
  }

  /** Whether it can be forgotten. */
  public boolean hasEnded() {
    return !wanted() && !busy() && !gaveUp();
  }

  final void describe(WorkReport report) {
    if (escaped()) {
      report.notHeld(name());
    } else if (open() && (followed != switches.get() || gaveUp() || wanted() && !consuming())) {
      String failure = switchFailure;
      report.notStarted(name(), failure == null ? failure() : failure);
    }
  }

  public final void follow() {
    switches.incrementAndGet();
    loop.wake();
  }

  private long settle() {
    int latest = switches.get();
    if (listeners.destroyed() || latest == followed) {
      return IDLE_MS;
    }
    try {
      if (open()) {
        resume();
      } else {
        drain();
      }
    } catch (Exception | LinkageError e) {
      Hold.log.error(name() + " did not follow the switch; trying again", e);
      boolean first = switchFailure == null;
      switchFailure = WorkReport.reason(e);
      return first ? FIRST_RETRY_MS : RETRY_MS;
    }
    switchFailure = null;
    followed = latest;
    return IDLE_MS;
  }
}
