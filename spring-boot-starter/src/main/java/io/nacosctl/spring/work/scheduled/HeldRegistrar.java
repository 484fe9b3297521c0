package io.nacosctl.spring.work.scheduled;

import io.nacosctl.spring.work.Proxies;
import io.nacosctl.spring.work.scheduled.HeldTask.Timing;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.support.PeriodicTrigger;

/** Passes each task through {@link ScheduledJobs}, whichever scheduler the application chose. */
final class HeldRegistrar extends ScheduledTaskRegistrar {
  private final ScheduledJobs jobs;
  private TaskScheduler chosen;
  private ScheduledExecutorService fallback;

  HeldRegistrar(ScheduledJobs jobs) {
    this.jobs = jobs;
  }

  @Override
  public void setTaskScheduler(TaskScheduler scheduler) {
    super.setTaskScheduler(scheduler);
    chosen = scheduler;
    jobs.attempt(
        scheduler, own -> super.setTaskScheduler(Proxies.around(scheduler, this::schedule)));
  }

  @Override
  public void setScheduler(Object schedulerOrExecutor) {
    super.setScheduler(schedulerOrExecutor);
    setTaskScheduler(super.getScheduler());
  }

  /** Applications cast it to the class that they know it has. */
  @Override
  public TaskScheduler getScheduler() {
    return chosen;
  }

  /** The superclass has the same fallback, but would not pass it through a setter. */
  @Override
  protected void scheduleTasks() {
    if (chosen == null) {
      fallback = Executors.newSingleThreadScheduledExecutor();
      setScheduler(fallback);
    }
    super.scheduleTasks();
  }

  @Override
  public void destroy() {
    super.destroy();
    if (fallback != null) {
      fallback.shutdownNow();
    }
  }

  private Object schedule(MethodInvocation call) throws Throwable {
    Object[] arguments = call.getArguments();
    if (arguments.length < 2 || !(arguments[0] instanceof Runnable)) {
      return call.proceed();
    }
    HeldTask task =
        new HeldTask((Runnable) arguments[0], timing(call), (TaskScheduler) call.getThis(), jobs);
    jobs.attempt(arguments[0], own -> arguments[0] = task.regular());
    Object result = call.proceed();
    if (result instanceof Future) {
      task.scheduledAs((Future<?>) result);
    }
    return result;
  }

  private static Timing timing(MethodInvocation call) {
    Object when = call.getArguments()[1];
    if (when instanceof Trigger) {
      return when instanceof PeriodicTrigger ? Timing.INTERVAL : Timing.CALENDAR;
    }
    return call.getMethod().getName().equals("schedule") ? Timing.ONCE : Timing.INTERVAL;
  }
}
