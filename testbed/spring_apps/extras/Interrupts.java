package extras;

import jakarta.servlet.Filter;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.context.annotation.Bean;

/** Cancels a blocking call as a circuit breaker does: by interrupt, after {@code cancel} ms. */
public class Interrupts {
  @Bean
  Filter interrupter() {
    return (request, response, chain) -> {
      String ms = request.getParameter("cancel");
      if (ms == null || "WebClient".equals(request.getParameter("client"))) {
        chain.doFilter(request, response);
        return;
      }
      CompletableFuture<Void> interrupt =
          CompletableFuture.runAsync(
              Thread.currentThread()::interrupt,
              CompletableFuture.delayedExecutor(Long.parseLong(ms), TimeUnit.MILLISECONDS));
      try {
        chain.doFilter(request, response);
      } finally {
        // A late interrupt must not hit the thread's next request.
        interrupt.join();
        Thread.interrupted();
      }
    };
  }
}
