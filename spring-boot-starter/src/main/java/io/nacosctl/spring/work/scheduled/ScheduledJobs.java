package io.nacosctl.spring.work.scheduled;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Jobs;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.util.Assert;

/**
 * {@code @Scheduled} methods and the tasks of a {@code SchedulingConfigurer}. It holds the runs and
 * not the methods, which the application may also call itself.
 */
public final class ScheduledJobs extends Jobs {
  /** During a run, on the scheduler's thread: how to go on with it on another. */
  final ThreadLocal<MethodInterceptor> handOver = new ThreadLocal<>();

  private final Set<HeldTask> owed = ConcurrentHashMap.newKeySet();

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

  void owe(HeldTask task) {
    owed.add(task);
    makeUp(); // the instance may have gone online since the run was skipped
  }

  @Override
  public void makeUp() {
    for (HeldTask task : owed) {
      if (task.isAllowed() && owed.remove(task)) {
        try {
          task.makeUp();
        } catch (RuntimeException e) {
          owed.add(task);
          throw e;
        }
      }
    }
  }

  @Override
  public Stream<String> lastRunsDue() {
    return owed.stream().filter(task -> task.timing == HeldTask.Timing.ONCE).map(task -> task.job);
  }
}
