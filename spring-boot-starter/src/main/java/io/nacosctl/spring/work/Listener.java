package io.nacosctl.spring.work;

import io.nacosctl.spring.support.Threads;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * One listener container. While the instance is offline it is parked: it takes nothing, yet tells
 * the application that it is running. So the application's own start and stop keep their meaning.
 */
public abstract class Listener {
  private static final int RETRY_SECONDS = 5;

  public final Listeners listeners;
  public final ScheduledExecutorService thread = Threads.pool("listener", 1);
  private final AtomicInteger unsettled = new AtomicInteger();

  public Listener(Listeners listeners) {
    this.listeners = listeners;
  }

  /** Its queues or topics. */
  public abstract List<String> sources();

  /** Whether the application has it running. */
  public abstract boolean wanted();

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

  final boolean busy() {
    return unsettled.get() > 0 || working();
  }

  public final void follow() {
    unsettled.incrementAndGet();
    thread.execute(this::settle);
  }

  private void settle() {
    try {
      if (listeners.destroyed()) {
        return;
      } else if (listeners.open()) {
        resume();
      } else {
        drain();
      }
      unsettled.decrementAndGet();
    } catch (Exception | LinkageError e) {
      Hold.log.error(name() + " did not follow the switch; trying again", e);
      thread.schedule(this::settle, RETRY_SECONDS, TimeUnit.SECONDS);
    }
  }
}
