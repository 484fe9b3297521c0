package io.nacosctl.spring.consumer;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** Takes the place of the discovery client and the cache above it. */
final class LiveList implements ServiceInstanceListSupplier {
  /** The companion's threads may all be waiting for Nacos. A call does not queue behind them. */
  private static final Duration OWN_READ_AFTER = Duration.ofSeconds(1);

  private final Dependency dependency;
  private final Duration timeout;
  private final Flux<List<ServiceInstance>> forAnyone = Flux.deferContextual(this::supply);

  LiveList(Dependency dependency, Duration timeout) {
    this.dependency = dependency;
    this.timeout = timeout;
  }

  /** The call that is being chosen for, or null if no client that the starter knows is asking. */
  static Call callIn(ContextView context, Dependency dependency) {
    Call call = context.getOrDefault(Call.class, Call.CURRENT.get());
    return call != null && call.dependency == dependency ? call : null;
  }

  @Override
  public String getServiceId() {
    return dependency.service;
  }

  /** A balancer may read this at any time to fill a cache: its choices are checked when sent. */
  @Override
  public Flux<List<ServiceInstance>> get() {
    return forAnyone;
  }

  @Override
  @SuppressWarnings("rawtypes")
  public Flux<List<ServiceInstance>> get(Request request) {
    // A team's balancer may subscribe on another thread.
    boolean inBlockingCall = Call.CURRENT.get() != null;
    return Flux.deferContextual(
        context -> {
          if (!inBlockingCall && callIn(context, dependency) == null) {
            dependency.distrust(Doubt.UNCOUNTED_CLIENT);
          }
          return supply(context);
        });
  }

  private Mono<List<ServiceInstance>> supply(ContextView context) {
    Call call = callIn(context, dependency);
    if (call != null) {
      call.choosing();
    }
    if (dependency.firstList.isDone()) {
      return Mono.just(current());
    }
    return Mono.<Void>create(sink -> dependency.firstList.thenRun(sink::success))
        .timeout(OWN_READ_AFTER, readFirstList())
        .timeout(timeout)
        .onErrorResume(noList -> Mono.empty())
        .publishOn(Schedulers.boundedElastic())
        .then(Mono.fromSupplier(this::current));
  }

  private Mono<Void> readFirstList() {
    return Mono.<Void>fromCallable(
            () -> {
              dependency.readFirstList();
              return null;
            })
        .subscribeOn(Schedulers.boundedElastic());
  }

  /** A copy, since the application's own code may sort or filter it in place. */
  private List<ServiceInstance> current() {
    return new ArrayList<>(dependency.list().usable);
  }
}
