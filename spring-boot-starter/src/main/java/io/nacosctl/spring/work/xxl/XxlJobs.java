package io.nacosctl.spring.work.xxl;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Allowed;
import io.nacosctl.spring.work.Hold;
import java.util.Collections;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * An xxl-job executor. It runs every trigger that it is sent, since nobody would send it again, and
 * is in the admin's registry only while online. All by reflection: xxl-job is GPL, and its packages
 * move between versions.
 */
public final class XxlJobs extends Hold {
  public static final String EXECUTOR = "com.xxl.job.core.executor.XxlJobExecutor";

  private final Class<?> executorClass = ClassUtils.resolveClassName(EXECUTOR, null);
  private final XxlRegistration registration = new XxlRegistration();
  private volatile String name;
  private volatile Map<Integer, Thread> threads = Collections.emptyMap();
  private volatile Map<String, Object> handlers;

  public XxlJobs() {
    super("xxl-job");
  }

  @Override
  public void beforeInit(Object bean) {
    if (executorClass.isInstance(bean) && StringUtils.hasText(Fields.get(bean, "adminAddresses"))) {
      name = name() + " " + Fields.get(bean, "appname");
      if (!excluded(Stream.of(name))) {
        handlers = Fields.get(bean, "jobHandlerRepository");
        threads = Fields.get(bean, "jobThreadRepository");
        // The executor fills this list and sends its first heartbeat in one go.
        Fields.set(bean, "adminBizList", registration.admins());
      }
    }
  }

  @Override
  public void follow() {
    registration.follow(allowed() == Allowed.ALL_WORK);
  }

  @Override
  public Stream<String> running() {
    Stream<String> jobs =
        threads.entrySet().stream()
            .filter(each -> hasWork(each.getValue()))
            .map(each -> "job " + nameOf(each.getKey(), each.getValue()))
            .filter(job -> !excluded(Stream.of(job)));
    return registration.mayStillDispatch() ? Stream.concat(Stream.of(name), jobs) : jobs;
  }

  private static boolean hasWork(Thread job) {
    return (Boolean)
        ReflectionUtils.invokeMethod(
            ClassUtils.getMethod(job.getClass(), "isRunningOrHasQueue"), job);
  }

  /** A script has no handler name, so it goes by its job's number. */
  private String nameOf(int id, Thread job) {
    Object handler = Fields.get(job, "handler");
    return handlers.entrySet().stream()
        .filter(each -> each.getValue() == handler)
        .map(Map.Entry::getKey)
        .findAny()
        .orElse(String.valueOf(id));
  }
}
