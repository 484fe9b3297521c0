package io.nacosctl.spring.preview;

import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Puts a thread's tag into the context of what that thread subscribes to. A context belongs to one
 * subscriber, so the tag cannot pass to another caller's work as it could on a shared thread.
 */
final class IntoReactor {
  private static boolean installed;

  private IntoReactor() {}

  static synchronized void install() {
    if (!installed) {
      installed = true;
      Hooks.onLastOperator(IntoReactor.class.getName(), IntoReactor::tagged);
    }
  }

  private static Publisher<Object> tagged(Publisher<Object> publisher) {
    PreviewTag tag = PreviewTag.current();
    if (tag == null) {
      return publisher;
    }
    Function<Context, Context> write = context -> context.put(PreviewTag.class, tag);
    if (publisher instanceof Mono) {
      return ((Mono<Object>) publisher).contextWrite(write);
    }
    return publisher instanceof Flux ? ((Flux<Object>) publisher).contextWrite(write) : publisher;
  }
}
