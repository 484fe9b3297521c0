package io.nacosctl.spring.consumer;

import io.nacosctl.spring.consumer.Call.Attempt;
import jakarta.servlet.ServletRequestEvent;
import jakarta.servlet.ServletRequestListener;
import java.lang.reflect.Method;
import java.net.URI;
import java.util.Map;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMessage;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Sends the calls of Spring Cloud Gateway MVC, which {@link ChoiceHook} opens. By reflection, since
 * that gateway is newer than the release that the starter is compiled against.
 */
final class GatewayMvcHook extends ClientHook {
  static final String PROXY_EXCHANGE =
      "org.springframework.cloud.gateway.server.mvc.handler.ProxyExchange";

  private final Class<?> proxyExchange;
  private final Method getUri;
  private final Method getServerRequest;
  private final Method attributes;
  private final Method responseHeaders;

  GatewayMvcHook(Dependencies dependencies, ClassLoader loader) {
    super(dependencies, "exchange");
    proxyExchange = ClassUtils.resolveClassName(PROXY_EXCHANGE, loader);
    Class<?> request = ClassUtils.resolveClassName(PROXY_EXCHANGE + "$Request", loader);
    getUri = ClassUtils.getMethod(request, "getUri");
    getServerRequest = ClassUtils.getMethod(request, "getServerRequest");
    attributes = ClassUtils.getMethod(getServerRequest.getReturnType(), "attributes");
    Class<?> response = ClassUtils.getMethod(proxyExchange, "exchange", request).getReturnType();
    responseHeaders = ClassUtils.getMethod(response, "headers");
  }

  @Override
  boolean prepare(Object bean) {
    return proxyExchange.isInstance(bean);
  }

  @Override
  Object around(MethodInvocation invocation) throws Throwable {
    Object request = invocation.getArguments()[0];
    Map<?, ?> known = (Map<?, ?>) get(attributes, get(getServerRequest, request));
    CallSlot slot = (CallSlot) known.get(CallSlot.ATTRIBUTE);
    Call call = slot == null ? null : slot.call();
    if (call == null) {
      return invocation.proceed();
    }
    URI chosen = (URI) get(getUri, request);
    Attempt attempt = call.send(chosen);
    attempt.replaceHeaders(((HttpMessage) request).getHeaders()::set);
    if (attempt.uri != chosen) {
      invocation.getArguments()[0] = addressed(request, attempt.uri);
    }
    try {
      Object response = invocation.proceed();
      HttpHeaders headers = (HttpHeaders) get(responseHeaders, response);
      attempt.answered(headers.getFirst(HttpHeaders.CONTENT_TYPE));
      attempt.heard(headers::getFirst);
      return response;
    } catch (Throwable e) {
      slot.clear(); // a fallback may go on to a fixed address
      throw e;
    }
  }

  private static Object addressed(Object request, URI uri) {
    ProxyFactory proxy = new ProxyFactory(request);
    proxy.addAdvice(
        (MethodInterceptor)
            each -> each.getMethod().getName().equals("getUri") ? uri : each.proceed());
    return proxy.getProxy(request.getClass().getClassLoader());
  }

  private static Object get(Method getter, Object owner) {
    return ReflectionUtils.invokeMethod(getter, owner);
  }

  /** The response's body has been relayed, or has failed, when the incoming request ends. */
  static final class Slots implements ServletRequestListener {
    @Override
    public void requestInitialized(ServletRequestEvent event) {
      event.getServletRequest().setAttribute(CallSlot.ATTRIBUTE, new CallSlot());
    }

    @Override
    public void requestDestroyed(ServletRequestEvent event) {
      CallSlot slot = (CallSlot) event.getServletRequest().getAttribute(CallSlot.ATTRIBUTE);
      if (slot != null) {
        slot.close();
      }
    }
  }
}
