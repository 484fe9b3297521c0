package io.nacosctl.spring.work.quartz;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Jobs;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.quartz.Scheduler;
import org.quartz.core.QuartzScheduler;
import org.quartz.core.QuartzSchedulerResources;
import org.quartz.impl.StdScheduler;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.core.ResolvableType;

/** Finds the Quartz schedulers. Their start and standby remain the application's own business. */
public final class QuartzJobs extends Jobs {
  private final Map<QuartzScheduler, QuartzGate> schedulers = new ConcurrentHashMap<>();

  public QuartzJobs() {
    super("quartz");
  }

  @Override
  public void afterInit(Object bean) throws Exception {
    Object product = makesScheduler(bean) ? ((FactoryBean<?>) bean).getObject() : bean;
    if (product instanceof StdScheduler) {
      QuartzScheduler scheduler = Fields.get(product, "sched");
      if (!schedulers.containsKey(scheduler)
          && !excluded(Stream.of("quartz " + scheduler.getSchedulerName()))) {
        QuartzSchedulerResources resources = Fields.get(scheduler, "resources");
        schedulers.put(scheduler, QuartzGate.install(resources, this));
      }
    }
  }

  private static boolean makesScheduler(Object bean) {
    return bean instanceof FactoryBean
        && ResolvableType.forClass(FactoryBean.class, bean.getClass()).resolveGeneric()
            == Scheduler.class;
  }

  /** A scheduler then gives back the triggers that it was waiting for, and asks its store again. */
  @Override
  public void makeUp() {
    schedulers.keySet().forEach(each -> each.getSchedulerSignaler().signalSchedulingChange(0));
  }

  @Override
  public Stream<String> lastRunsDue() {
    return schedulers.values().stream().flatMap(gate -> gate.missed.keptJobs());
  }
}
