package io.nacosctl.spring.consumer;

import feign.Client;
import feign.Request;
import feign.Response;
import io.nacosctl.spring.consumer.Call.Attempt;
import io.nacosctl.spring.support.Fields;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.cloud.openfeign.loadbalancer.FeignBlockingLoadBalancerClient;
import org.springframework.cloud.openfeign.loadbalancer.RetryableFeignBlockingLoadBalancerClient;

final class FeignHook extends ClientHook {
  FeignHook(Dependencies dependencies) {
    super(dependencies, "execute");
  }

  @Override
  boolean prepare(Object bean) {
    if (!(bean instanceof FeignBlockingLoadBalancerClient
        || bean instanceof RetryableFeignBlockingLoadBalancerClient)) {
      return false;
    }
    Client http = (Client) Fields.find(bean, "delegate");
    return http != null
        && Fields.trySet(
            bean, "delegate", (Client) (request, options) -> send(http, request, options));
  }

  @Override
  Object asFunction(Object proxy) {
    return (Client) ((Client) proxy)::execute;
  }

  @Override
  Object around(MethodInvocation invocation) throws Throwable {
    String service = origin((Request) invocation.getArguments()[0]).getHost();
    return service == null
        ? invocation.proceed()
        : proceed(invocation, TaggedCalls.open(dependencies.get(service)));
  }

  private static Response send(Client http, Request request, Request.Options options)
      throws IOException {
    Call call = Call.CURRENT.get();
    URI origin = origin(request);
    // Clients with a fixed URL use this too, and so does a retry that found no instance.
    if (call == null || origin.getPort() < 0) {
      return http.execute(request, options);
    }
    Attempt attempt = call.send(origin);
    try {
      return untilRead(http.execute(addressed(request, origin, attempt), options), attempt);
    } catch (IOException | RuntimeException e) {
      attempt.finish();
      throw e;
    }
  }

  /** Parses no more of the URL than it must. */
  private static URI origin(Request request) {
    String url = request.url();
    int path = url.indexOf('/', url.indexOf("//") + 2);
    return URI.create(path < 0 ? url : url.substring(0, path));
  }

  private static Request addressed(Request request, URI origin, Attempt attempt) {
    Map<String, Collection<String>> headers = new LinkedHashMap<>(request.headers());
    attempt.addHeaders(
        (name, value) -> {
          headers.keySet().removeIf(name::equalsIgnoreCase);
          headers.put(name, Collections.singletonList(value));
        });
    return Request.create(
        request.httpMethod(),
        attempt.uri + request.url().substring(origin.toString().length()),
        headers,
        request.body(),
        request.charset(),
        request.requestTemplate());
  }

  private static Response untilRead(Response response, Attempt attempt) throws IOException {
    attempt.heard(
        name -> String.join(",", response.headers().getOrDefault(name, Collections.emptyList())));
    Response.Body body = response.body();
    if (body == null || body.isRepeatable()) {
      attempt.finish();
      return response;
    }
    // Feign's response headers ignore case.
    response
        .headers()
        .getOrDefault("content-type", Collections.emptyList())
        .forEach(attempt::answered);
    attempt.unread();
    InputStream whole =
        new FilterInputStream(body.asInputStream()) {
          @Override
          public void close() throws IOException {
            body.close();
          }
        };
    return response.toBuilder().body(attempt.counted(whole), body.length()).build();
  }
}
