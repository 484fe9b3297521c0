package io.nacosctl.spring.work;

import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;

public final class Proxies {
  private Proxies() {}

  /** Has the interfaces of {@code target} as it is at run time, in whichever library version. */
  @SuppressWarnings("unchecked")
  public static <T> T around(T target, MethodInterceptor interceptor) {
    ProxyFactory factory = new ProxyFactory(target);
    factory.addAdvice(interceptor);
    return (T) factory.getProxy();
  }

  /** Is of the class of {@code target}, for those who ask for it by that. */
  public static Object subclass(Object target, MethodInterceptor interceptor) {
    ProxyFactory factory = new ProxyFactory(target);
    factory.setProxyTargetClass(true);
    factory.addAdvice(interceptor);
    return factory.getProxy();
  }
}
