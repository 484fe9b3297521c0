package io.nacosctl.spring.work.scheduled;

import io.nacosctl.spring.work.Jobs;
import java.time.Instant;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.StringUtils;

/** One scheduled task. Its runs are skipped while it is held, and the first may be made up. */
final class HeldTask {
  enum Timing {
    ONCE,
    /** Counted from start-up, so its first run often fills a cache. */
    INTERVAL,
    CALENDAR
  }

  final String job;
  final Timing timing;
  private final String owner;
  private final boolean shared;
  private final Runnable task;
  private final TaskScheduler scheduler;
  private final ScheduledJobs jobs;
  private volatile Future<?> schedule;
  private boolean hasRun;
  private boolean makingUp;

  HeldTask(Runnable task, Timing timing, TaskScheduler scheduler, ScheduledJobs jobs) {
    this.task = task;
    this.timing = timing;
    this.scheduler = scheduler;
    this.jobs = jobs;
    // A method's task prints as pkg.Class.method; any other as its class, then $ or @.
    String name = task.toString().replaceFirst("(\\$\\$Lambda|@).*", "");
    String type = name.substring(0, Math.max(0, name.lastIndexOf('.')));
    job = StringUtils.unqualify(name);
    owner = type.replaceFirst(".*[.$]", "");
    shared = ShedLock.guards(type, job);
  }

  /** What the scheduler is given in the task's place. */
  Runnable regular() {
    return around(call -> run(call, false));
  }

  void scheduledAs(Future<?> future) {
    schedule = future;
  }

  boolean isAllowed() {
    return jobs.allowed().covers(shared);
  }

  boolean isCancelled() {
    return schedule != null && schedule.isCancelled();
  }

  void makeUp() {
    if (!isCancelled()) {
      scheduler.schedule(around(call -> run(call, true)), Instant.now());
    }
  }

  private Object run(MethodInvocation call, boolean makeUp) throws Throwable {
    Jobs.Run run = jobs.begin(owner, job, shared);
    if (run == null) {
      skipped();
      return null;
    }
    boolean first;
    synchronized (this) {
      first = !hasRun;
      if (makingUp || makeUp && !first) {
        run.end();
        return null;
      }
      hasRun = true;
      makingUp = makeUp;
    }
    jobs.handOver.set(later -> runLater(later, first));
    try {
      return call.proceed();
    } finally {
      jobs.handOver.remove();
      synchronized (this) {
        makingUp &= !makeUp;
      }
      run.end();
    }
  }

  /** The part of a run that is on an {@code @Async} thread. By then the instance may be offline. */
  private Object runLater(MethodInvocation call, boolean first) throws Throwable {
    Jobs.Run run = jobs.begin(owner, job, shared);
    if (run == null) {
      synchronized (this) {
        hasRun &= !first;
      }
      skipped();
      return null;
    }
    try {
      return call.proceed();
    } finally {
      run.end();
    }
  }

  private void skipped() {
    synchronized (this) {
      if (hasRun || timing == Timing.CALENDAR) {
        return;
      }
    }
    jobs.owe(this);
  }

  /**
   * A proxy, because schedulers ask a task for its qualifier, and lock libraries for its method.
   */
  private Runnable around(MethodInterceptor run) {
    ProxyFactory proxy = new ProxyFactory(task);
    proxy.setProxyTargetClass(task.getClass() == ScheduledMethodRunnable.class);
    proxy.addAdvice(
        (MethodInterceptor)
            call -> call.getMethod().getName().equals("run") ? run.invoke(call) : call.proceed());
    return (Runnable) proxy.getProxy();
  }
}
