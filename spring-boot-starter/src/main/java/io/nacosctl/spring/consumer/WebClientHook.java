package io.nacosctl.spring.consumer;

import io.nacosctl.spring.consumer.Call.Attempt;
import io.nacosctl.spring.preview.PreviewTag;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.cloud.client.loadbalancer.reactive.LoadBalancedExchangeFilterFunction;
import org.springframework.http.HttpHeaders;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

final class WebClientHook extends ClientHook {
  WebClientHook(Dependencies dependencies) {
    super(dependencies, "filter");
  }

  @Override
  boolean prepare(Object bean) {
    return bean instanceof LoadBalancedExchangeFilterFunction;
  }

  @Override
  Object asFunction(Object proxy) {
    return (ExchangeFilterFunction) ((ExchangeFilterFunction) proxy)::filter;
  }

  @Override
  Object around(MethodInvocation invocation) throws Throwable {
    ClientRequest request = (ClientRequest) invocation.getArguments()[0];
    ExchangeFunction next = (ExchangeFunction) invocation.getArguments()[1];
    ExchangeFilterFunction balancer = (ExchangeFilterFunction) invocation.getThis();
    String service = request.url().getHost();
    if (service == null) {
      return invocation.proceed();
    }
    return Mono.deferContextual(
        context -> {
          Dependency dependency = dependencies.get(service);
          PreviewTag tag = context.getOrDefault(PreviewTag.class, null);
          return TaggedCalls.whenRoutable(
              tag,
              dependency,
              () -> balanced(dependency.open().tagged(tag), balancer, request, next));
        });
  }

  private static Mono<ClientResponse> balanced(
      Call call, ExchangeFilterFunction balancer, ClientRequest request, ExchangeFunction next) {
    return Mono.defer(() -> balancer.filter(request, balanced -> send(call, balanced, next)))
        .doOnSuccess(response -> call.chosen())
        .doOnError(error -> call.end())
        .doOnCancel(call::cancel)
        .contextWrite(context -> context.put(Call.class, call));
  }

  private static Mono<ClientResponse> send(
      Call call, ClientRequest balanced, ExchangeFunction next) {
    Attempt attempt = call.send(balanced.url());
    return next.exchange(addressed(balanced, attempt))
        .doOnError(error -> attempt.finish())
        .map(response -> untilRead(response, attempt));
  }

  private static ClientRequest addressed(ClientRequest balanced, Attempt attempt) {
    ClientRequest.Builder request = ClientRequest.from(balanced).url(attempt.uri);
    if (attempt.addsHeaders()) {
      request.headers(all -> attempt.addHeaders(all::set));
    }
    return request.build();
  }

  private static ClientResponse untilRead(ClientResponse response, Attempt attempt) {
    attempt.answered(response.headers().asHttpHeaders().getFirst(HttpHeaders.CONTENT_TYPE));
    attempt.heard(response.headers().asHttpHeaders()::getFirst);
    attempt.unread();
    return response
        .mutate()
        .body(
            body ->
                body.doOnSubscribe(reader -> attempt.reading())
                    .doFinally(signal -> attempt.finish()))
        .build();
  }
}
