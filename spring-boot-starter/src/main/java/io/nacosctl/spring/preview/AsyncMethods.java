package io.nacosctl.spring.preview;

import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;

/**
 * Carries the tag into {@code @Async} methods, whichever executor runs them. It is unordered so
 * that it sees the finished proxy.
 */
final class AsyncMethods implements BeanPostProcessor {
  private static final MethodInterceptor BEFORE = AsyncMethods::onCallersThread;
  private static final MethodInterceptor AFTER = AsyncMethods::onAsyncThread;

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof Advised && !((Advised) bean).isFrozen()) {
      Advised proxy = (Advised) bean;
      Advisor[] advisors = proxy.getAdvisors();
      for (int i = advisors.length - 1; i >= 0; i--) {
        if (advisors[i].getAdvice() instanceof AsyncExecutionInterceptor
            && advisors[i] instanceof PointcutAdvisor) {
          Pointcut async = ((PointcutAdvisor) advisors[i]).getPointcut();
          proxy.addAdvisor(i + 1, new DefaultPointcutAdvisor(async, AFTER));
          proxy.addAdvisor(i, new DefaultPointcutAdvisor(async, BEFORE));
        }
      }
    }
    return bean;
  }

  private static Object onCallersThread(MethodInvocation call) throws Throwable {
    ((ProxyMethodInvocation) call).setUserAttribute(PreviewTag.ATTRIBUTE, PreviewTag.current());
    return call.proceed();
  }

  private static Object onAsyncThread(MethodInvocation call) throws Throwable {
    Object tag = ((ProxyMethodInvocation) call).getUserAttribute(PreviewTag.ATTRIBUTE);
    PreviewTag before = PreviewTag.swap((PreviewTag) tag);
    try {
      return call.proceed();
    } finally {
      PreviewTag.swap(before);
    }
  }
}
