package io.nacosctl.spring.provider;

import io.nacosctl.spring.support.Threads;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * The wait, in an instance that is shutting down, for its callers to let go and its work to end.
 */
final class ShutdownWait {
  private static final Log LOG = LogFactory.getLog(ShutdownWait.class);

  /** How long a stock consumer may go on calling: its 35 s cache, and the push before that. */
  static final Duration SPRING_CLOUD_LAG = Duration.ofSeconds(40);

  private static final long FIRST_LOG_MS = 1000;
  private static final long LOG_EVERY_MS = 5000;
  private static final int MOST_LOGGED = 10;

  private final Provider provider;
  private final Callers callers;
  private final ConsumersHolding consumers;
  private final boolean forAllCallers;
  private final long lag;

  private Set<String> holders = Collections.emptySet();
  private Set<String> awaited = Collections.emptySet();
  private long nextLog = Threads.now() + FIRST_LOG_MS;

  ShutdownWait(
      Provider provider,
      Callers callers,
      ConsumersHolding consumers,
      boolean forAllCallers,
      Duration lag) {
    this.lag = lag.toMillis();
    this.provider = provider;
    this.callers = callers;
    this.consumers = consumers;
    this.forAllCallers = forAllCallers;
  }

  /** For all of a process's registrations at once. The log speaks of the first that has to wait. */
  static void await(List<ShutdownWait> waits, Duration limit) {
    LOG.info(
        "Waiting up to " + limit.getSeconds() + " s for callers to let go and for work to finish");
    if (Threads.await(() -> waits.stream().allMatch(ShutdownWait::isOver), limit)) {
      Set<String> assumed = new TreeSet<>();
      waits.forEach(wait -> assumed.addAll(wait.named(wait.holders)));
      LOG.info(
          assumed.isEmpty() ? "All callers have let go" : "Assuming that " + assumed + " let go");
    } else {
      waits.stream()
          .filter(wait -> !wait.awaited.isEmpty())
          .limit(1)
          .forEach(wait -> wait.giveUp(limit));
    }
  }

  private void giveUp(Duration limit) {
    String advice =
        limit.toMillis() < lag
                && lag == SPRING_CLOUD_LAG.toMillis()
                && holders.stream().anyMatch(Callers::isAddress)
            ? "A caller with no companion needs up to 40 s. Give it the starter, or raise"
                + " nacosctl.shutdown-timeout to 45s and the time allowed for stopping to 60 s"
            : "To wait longer, raise nacosctl.shutdown-timeout and the time allowed for stopping";
    LOG.warn(
        "Shutting down, though still waiting for "
            + named(awaited)
            + ". "
            + advice
            + " (terminationGracePeriodSeconds on Kubernetes)");
  }

  private boolean isOver() {
    long now = Threads.now();
    awaited = new TreeSet<>(provider.busy());
    // Nobody can have found an instance that was never in the list.
    if (provider.mayHaveBeenListed()) {
      if (now - provider.changedAt() < lag) {
        holders = consumers.holders(worthWaitingFor(callers.mayHoldAList(now, lag)));
        awaited.addAll(holders);
      }
      awaited.addAll(worthWaitingFor(callers.calling(now)));
    }
    if (!awaited.isEmpty() && now >= nextLog) {
      nextLog = now + LOG_EVERY_MS;
      LOG.info("Waiting for " + named(awaited));
    }
    return awaited.isEmpty();
  }

  private Set<String> worthWaitingFor(Set<String> found) {
    found.removeIf(caller -> !forAllCallers && !Callers.isProcess(caller));
    return found;
  }

  private List<String> named(Set<String> ids) {
    return ids.stream()
        .limit(MOST_LOGGED)
        .map(id -> consumers.name(id) != null ? consumers.name(id) : callers.name(id))
        .collect(Collectors.toList());
  }
}
