package io.nacosctl.spring.consumer;

import io.nacosctl.spring.consumer.Call.Attempt;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.URI;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.cloud.client.loadbalancer.LoadBalancerInterceptor;
import org.springframework.cloud.client.loadbalancer.RetryLoadBalancerInterceptor;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.support.HttpRequestWrapper;

/** RestTemplate and RestClient, which share an interceptor. */
final class RestHook extends ClientHook {
  private static final Class<?>[] RESPONSE = {ClientHttpResponse.class};

  RestHook(Dependencies dependencies) {
    super(dependencies, "intercept");
  }

  @Override
  boolean prepare(Object bean) {
    return bean instanceof LoadBalancerInterceptor || bean instanceof RetryLoadBalancerInterceptor;
  }

  @Override
  Object asFunction(Object proxy) {
    return (ClientHttpRequestInterceptor) ((ClientHttpRequestInterceptor) proxy)::intercept;
  }

  @Override
  Object around(MethodInvocation invocation) throws Throwable {
    Object[] arguments = invocation.getArguments();
    String service = ((HttpRequest) arguments[0]).getURI().getHost();
    if (service == null) {
      return invocation.proceed();
    }
    Call call = TaggedCalls.open(dependencies.get(service));
    ClientHttpRequestExecution next = (ClientHttpRequestExecution) arguments[2];
    arguments[2] = (ClientHttpRequestExecution) (request, body) -> send(call, request, body, next);
    return proceed(invocation, call);
  }

  private static ClientHttpResponse send(
      Call call, HttpRequest balanced, byte[] body, ClientHttpRequestExecution next)
      throws IOException {
    Attempt attempt = call.send(balanced.getURI());
    HttpRequest request = new Addressed(balanced, attempt.uri);
    attempt.replaceHeaders(request.getHeaders()::set);
    try {
      return untilClosed(next.execute(request, body), attempt);
    } catch (IOException | RuntimeException e) {
      attempt.finish();
      throw e;
    }
  }

  /** A proxy, since the interface's methods differ between Spring 5 and 6. */
  private static ClientHttpResponse untilClosed(ClientHttpResponse response, Attempt attempt) {
    attempt.answered(response.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE));
    attempt.heard(response.getHeaders()::getFirst);
    attempt.unread();
    return (ClientHttpResponse)
        Proxy.newProxyInstance(
            ClientHttpResponse.class.getClassLoader(),
            RESPONSE,
            (proxy, method, arguments) -> {
              try {
                Object result = method.invoke(response, arguments);
                return result instanceof InputStream
                    ? attempt.counted((InputStream) result)
                    : result;
              } catch (InvocationTargetException e) {
                throw e.getCause();
              } finally {
                if (method.getName().equals("close")) {
                  attempt.finish();
                }
              }
            });
  }

  private static final class Addressed extends HttpRequestWrapper {
    private final URI uri;

    Addressed(HttpRequest request, URI uri) {
      super(request);
      this.uri = uri;
    }

    @Override
    public URI getURI() {
      return uri;
    }
  }
}
