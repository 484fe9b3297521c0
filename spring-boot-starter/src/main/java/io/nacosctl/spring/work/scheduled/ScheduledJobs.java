package io.nacosctl.spring.work.scheduled;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Jobs;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * {@code @Scheduled} methods and the tasks of a {@code SchedulingConfigurer}. It holds the runs and
 * not the methods, which the application may also call itself.
 */
public final class ScheduledJobs extends Jobs {
  private final ThreadLocal<Runnable> current = new ThreadLocal<>();

  public ScheduledJobs() {
    super("scheduled jobs");
  }

  @Override
  public void beforeInit(Object bean) {
    if (bean instanceof ScheduledAnnotationBeanPostProcessor) {
      Class<?> own = Fields.get(bean, "registrar").getClass();
      Assert.state(own == ScheduledTaskRegistrar.class, "It has a registrar of its own");
      Fields.set(bean, "registrar", new HeldRegistrar(this));
    }
  }

  /** The task that the scheduler is running on this thread, if any. */
  Runnable current() {
    return current.get();
  }

  /** Proceeds with a run of {@code task}, unless it must be skipped. */
  Object run(Runnable task, MethodInvocation call) throws Throwable {
    // A method's task prints as pkg.Class.method; any other as its class, then $ or @.
    String name = task.toString().replaceFirst("(\\$\\$Lambda|@).*", "");
    String job = StringUtils.unqualify(name);
    String owner = name.substring(0, Math.max(0, name.lastIndexOf('.')));
    Run run = begin(owner.replaceFirst(".*[.$]", ""), job);
    if (run == null) {
      return null;
    }
    current.set(task);
    try {
      return call.proceed();
    } finally {
      current.remove();
      run.end();
    }
  }
}
