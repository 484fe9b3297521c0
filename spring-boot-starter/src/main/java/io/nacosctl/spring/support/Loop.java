package io.nacosctl.spring.support;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** Repeats a step, never twice at once. The step returns the milliseconds until the next. */
public final class Loop {
  private static final long AFTER_FAILURE_MS = 1000;

  private final ScheduledExecutorService pool;
  private final LongSupplier step;
  private final FailureLog failures = new FailureLog("do its background work");
  private Future<?> next;
  private boolean running;
  private boolean woken;
  private boolean stopped;

  public Loop(ScheduledExecutorService pool, LongSupplier step) {
    this.pool = pool;
    this.step = step;
  }

  /** Has a step begin after this call, as soon as it can. Also starts the loop. */
  public synchronized void wake() {
    if (!woken) {
      woken = true;
      schedule(0);
    }
  }

  public synchronized void stop() {
    stopped = true;
  }

  private void schedule(long delay) {
    if (!running && !stopped) {
      if (next != null) {
        next.cancel(false);
      }
      next = pool.schedule(this::run, delay, TimeUnit.MILLISECONDS);
    }
  }

  private void run() {
    synchronized (this) {
      if (running || stopped) {
        return;
      }
      running = true;
      woken = false;
    }
    long delay = AFTER_FAILURE_MS;
    try {
      delay = step.getAsLong();
    } catch (RuntimeException | Error e) {
      failures.failed(e);
    }
    synchronized (this) {
      running = false;
      schedule(woken ? 0 : delay);
    }
  }
}
