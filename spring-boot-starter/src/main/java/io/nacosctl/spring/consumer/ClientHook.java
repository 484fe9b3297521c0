package io.nacosctl.spring.consumer;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.LogFactory;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;

/**
 * Goes around the method in which a client chooses an instance and sends. A subclass proxy, since
 * these beans are injected by their classes, and their constructors differ between releases.
 */
abstract class ClientHook implements BeanPostProcessor, MethodInterceptor {
  final Dependencies dependencies;
  private final List<String> methods;

  ClientHook(Dependencies dependencies, String... methods) {
    this.dependencies = dependencies;
    this.methods = Arrays.asList(methods);
  }

  /** Whether the bean is this hook's kind of client, and is ready to be wrapped. */
  abstract boolean prepare(Object bean);

  abstract Object around(MethodInvocation invocation) throws Throwable;

  /** The proxy's one method as a lambda of the client's interface, if it has such a form. */
  Object asFunction(Object proxy) {
    return null;
  }

  @Override
  public Object invoke(MethodInvocation invocation) throws Throwable {
    Method called = invocation.getMethod();
    if (methods.contains(called.getName())) {
      return around(invocation);
    }
    // On the bean itself, andThen and apply would give a chain that goes past the proxy.
    Object function = asFunction(((ProxyMethodInvocation) invocation).getProxy());
    return called.isDefault() && called.getDeclaringClass().isInstance(function)
        ? called.invoke(function, invocation.getArguments())
        : invocation.proceed();
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (!prepare(bean)) {
      return bean;
    }

    ProxyFactory proxy = new ProxyFactory(bean);
    proxy.setProxyTargetClass(true);
    proxy.addAdvice(this);
    proxy.setFrozen(true);
    try {
      return proxy.getProxy(bean.getClass().getClassLoader());
    } catch (RuntimeException e) {
      LogFactory.getLog(getClass()).info("nacosctl cannot count the calls of " + name + ": " + e);
      return bean;
    }
  }

  /** Runs a blocking client's method as {@code call}. */
  static Object proceed(MethodInvocation invocation, Call call) throws Throwable {
    Call outer = Call.CURRENT.get();
    Call.CURRENT.set(call);
    try {
      Object response = invocation.proceed();
      call.chosen();
      return response;
    } catch (Throwable e) {
      call.end();
      throw e;
    } finally {
      Call.CURRENT.set(outer);
    }
  }
}
