package io.nacosctl.spring.work.quartz;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Jobs;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.quartz.Scheduler;
import org.quartz.core.QuartzScheduler;
import org.quartz.core.QuartzSchedulerResources;
import org.quartz.impl.StdScheduler;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.core.ResolvableType;

/** Finds the Quartz schedulers. Their start and standby remain the application's own business. */
public final class QuartzJobs extends Jobs {
  private final List<QuartzScheduler> schedulers = new CopyOnWriteArrayList<>();

  public QuartzJobs() {
    super("quartz");
  }

  @Override
  public void afterInit(Object bean) throws Exception {
    Object product = makesScheduler(bean) ? ((FactoryBean<?>) bean).getObject() : bean;
    if (product instanceof StdScheduler) {
      QuartzScheduler scheduler = Fields.get(product, "sched");
      if (!schedulers.contains(scheduler)
          && !excluded(Stream.of("quartz " + scheduler.getSchedulerName()))) {
        QuartzSchedulerResources resources = Fields.get(scheduler, "resources");
        QuartzGate.install(resources, this);
        schedulers.add(scheduler);
      }
    }
  }

  private static boolean makesScheduler(Object bean) {
    return bean instanceof FactoryBean
        && ResolvableType.forClass(FactoryBean.class, bean.getClass()).resolveGeneric()
            == Scheduler.class;
  }

  @Override
  public void start() {
    super.start();
    wake();
  }

  @Override
  public void stop() {
    super.stop();
    wake();
  }

  /** A scheduler then gives back the triggers that it was waiting for, and asks its store again. */
  private void wake() {
    schedulers.forEach(each -> each.getSchedulerSignaler().signalSchedulingChange(0));
  }
}
