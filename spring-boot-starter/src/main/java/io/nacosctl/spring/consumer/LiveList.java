package io.nacosctl.spring.consumer;

import java.util.ArrayList;
import java.util.List;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** Takes the place of the discovery client and the cache above it. */
final class LiveList implements ServiceInstanceListSupplier {
  private final String service;
  private final Dependency dependency;
  private final Flux<List<ServiceInstance>> instances = Flux.deferContextual(this::supply);

  LiveList(String service, Dependency dependency) {
    this.service = service;
    this.dependency = dependency;
  }

  @Override
  public String getServiceId() {
    return service;
  }

  @Override
  public Flux<List<ServiceInstance>> get() {
    return instances;
  }

  private Mono<List<ServiceInstance>> supply(ContextView context) {
    Call call = context.getOrDefault(Call.class, Call.CURRENT.get());
    if (call != null && call.dependency == dependency) {
      call.choosing();
    } else {
      dependency.distrust("its balancer is used by a client whose calls the starter cannot count");
    }
    if (dependency.firstList.isDone()) {
      return Mono.just(current());
    }
    return Mono.<Void>create(sink -> dependency.firstList.thenRun(sink::success))
        .publishOn(Schedulers.boundedElastic())
        .then(Mono.fromSupplier(this::current));
  }

  private List<ServiceInstance> current() {
    List<ServiceInstance> shared = dependency.roster().usable;
    // The application's own code may sort or filter what it gets in place.
    return dependency.isVouchedFor() ? shared : new ArrayList<>(shared);
  }
}
