package io.nacosctl.spring.work.scheduled;

import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;

/**
 * Follows a {@code @Scheduled} method that is also {@code @Async} onto its other thread. It is
 * unordered so that it sees the finished proxy.
 */
public final class AsyncJobs implements BeanPostProcessor {
  private static final String TASK = AsyncJobs.class.getName();

  private final ScheduledJobs jobs;

  public AsyncJobs(ScheduledJobs jobs) {
    this.jobs = jobs;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof Advised && !((Advised) bean).isFrozen()) {
      jobs.attempt(bean, proxy -> surroundAsync((Advised) proxy));
    }
    return bean;
  }

  private void surroundAsync(Advised proxy) {
    Advisor[] advisors = proxy.getAdvisors();
    for (int i = advisors.length - 1; i >= 0; i--) {
      if (advisors[i].getAdvice() instanceof AsyncExecutionInterceptor) {
        proxy.addAdvisor(i + 1, onScheduledMethods(this::onAsyncThread));
        proxy.addAdvisor(i, onScheduledMethods(this::onSchedulerThread));
      }
    }
  }

  private Object onSchedulerThread(MethodInvocation call) throws Throwable {
    ((ProxyMethodInvocation) call).setUserAttribute(TASK, jobs.handOver.get());
    return call.proceed();
  }

  private Object onAsyncThread(MethodInvocation call) throws Throwable {
    MethodInterceptor rest =
        (MethodInterceptor) ((ProxyMethodInvocation) call).getUserAttribute(TASK);
    return rest == null || rest == jobs.handOver.get() ? call.proceed() : rest.invoke(call);
  }

  private static Advisor onScheduledMethods(MethodInterceptor advice) {
    Pointcut scheduled =
        new ComposablePointcut(new AnnotationMatchingPointcut(null, Scheduled.class, true))
            .union(new AnnotationMatchingPointcut(null, Schedules.class, true));
    return new DefaultPointcutAdvisor(scheduled, advice);
  }
}
