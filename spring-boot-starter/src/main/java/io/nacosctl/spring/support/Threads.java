package io.nacosctl.spring.support;

import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

public final class Threads {
  private Threads() {}

  /** Daemon threads that end when idle. With one, tasks run in order. */
  public static ScheduledExecutorService pool(String name, int size) {
    CustomizableThreadFactory factory = new CustomizableThreadFactory("nacosctl-" + name + "-");
    factory.setDaemon(true);
    ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(size, factory);
    pool.setRemoveOnCancelPolicy(true);
    pool.setKeepAliveTime(1, TimeUnit.MINUTES);
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /** Milliseconds on a clock that never steps. */
  public static long now() {
    return System.nanoTime() / 1_000_000;
  }

  /** Whether the condition came true in time. */
  public static boolean await(BooleanSupplier condition, Duration limit) {
    long deadline = now() + limit.toMillis();
    while (!condition.getAsBoolean()) {
      if (now() >= deadline) {
        return false;
      }
      try {
        Thread.sleep(20);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return false;
      }
    }
    return true;
  }
}
