package io.nacosctl.spring.consumer;

import io.nacosctl.spring.consumer.Call.Attempt;
import io.nacosctl.spring.protocol.Names;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.cloud.client.loadbalancer.reactive.LoadBalancedExchangeFilterFunction;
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
    return Mono.defer(
        () -> {
          Call call = dependencies.get(service).open();
          return Mono.defer(() -> balancer.filter(request, balanced -> send(call, balanced, next)))
              .doOnSuccess(response -> call.chosen())
              .doFinally(signal -> call.abandon())
              .contextWrite(context -> context.put(Call.class, call));
        });
  }

  private static Mono<ClientResponse> send(
      Call call, ClientRequest balanced, ExchangeFunction next) {
    Attempt attempt = call.send(balanced.url());
    ClientRequest request =
        attempt.header == null
            ? balanced
            : ClientRequest.from(balanced)
                .headers(all -> all.set(Names.CALLER_HEADER, attempt.header))
                .build();
    return next.exchange(request)
        .doOnError(error -> attempt.finish())
        .map(
            response ->
                response.mutate().body(body -> body.doFinally(signal -> attempt.finish())).build());
  }
}
