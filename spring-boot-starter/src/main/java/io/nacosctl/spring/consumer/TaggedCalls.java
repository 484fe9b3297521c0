package io.nacosctl.spring.consumer;

import com.alibaba.cloud.nacos.discovery.NacosServiceDiscovery;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.preview.PreviewTag;
import java.time.Duration;
import java.util.function.Supplier;
import org.springframework.cloud.client.ServiceInstance;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Calls that carry a preview tag. A new version's first call to a service is often one, so it waits
 * until the process knows that service's previews.
 */
final class TaggedCalls {
  private TaggedCalls() {}

  /** For a blocking client: this thread's tag or null, once it can be routed. */
  static PreviewTag await(Dependency dependency) {
    PreviewTag tag = PreviewTag.current();
    if (tag != null) {
      dependency.follow();
      dependency.previewed.await();
    }
    return tag;
  }

  static Call open(Dependency dependency) {
    PreviewTag tag = await(dependency);
    return dependency.open().tagged(tag);
  }

  /** For a reactive client. */
  static <T> Mono<T> whenRoutable(PreviewTag tag, Dependency dependency, Supplier<Mono<T>> call) {
    long patience = tag == null ? 0 : dependency.previewed.patience();
    if (patience == 0) {
      return call.get();
    }
    dependency.follow();
    return Mono.<Void>create(sink -> dependency.previewed.known.thenRun(sink::success))
        .timeout(Duration.ofMillis(patience), Mono.empty())
        .publishOn(Schedulers.boundedElastic())
        .then(Mono.defer(call));
  }

  static ServiceInstance asListed(Instance previewed, Dependency dependency) {
    return NacosServiceDiscovery.hostToServiceInstance(previewed, dependency.service);
  }
}
