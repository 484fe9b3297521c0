package io.nacosctl.spring.work.scheduled;

import io.nacosctl.spring.work.Proxies;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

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
    if (arguments.length > 0 && arguments[0] instanceof Runnable) {
      jobs.attempt(arguments[0], task -> arguments[0] = held((Runnable) task));
    }
    return call.proceed();
  }

  /**
   * A proxy, because schedulers ask a task for its qualifier, and lock libraries for its method.
   */
  private Object held(Runnable task) {
    ProxyFactory proxy = new ProxyFactory(task);
    proxy.setProxyTargetClass(task.getClass() == ScheduledMethodRunnable.class);
    proxy.addAdvice(
        (MethodInterceptor)
            call ->
                call.getMethod().getName().equals("run") ? jobs.run(task, call) : call.proceed());
    return proxy.getProxy();
  }
}
