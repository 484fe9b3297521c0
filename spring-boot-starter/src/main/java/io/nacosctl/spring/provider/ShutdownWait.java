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
  private static final long LAG_MS = 40_000;

  private static final long FIRST_LOG_MS = 1000;
  private static final long LOG_EVERY_MS = 5000;
  private static final int MOST_LOGGED = 10;

  private final Provider provider;
  private final Callers callers;
  private final ConsumersHolding consumers;
  private final boolean forAllCallers;

  private Set<String> holders = Collections.emptySet();
  private Set<String> awaited = Collections.emptySet();
  private long nextLog = Threads.now() + FIRST_LOG_MS;

  ShutdownWait(
      Provider provider, Callers callers, ConsumersHolding consumers, boolean forAllCallers) {
    this.provider = provider;
    this.callers = callers;
    this.consumers = consumers;
    this.forAllCallers = forAllCallers;
  }

  void await(Duration limit) {
    LOG.info(
        "Waiting up to " + limit.getSeconds() + " s for callers to let go and for work to finish");
    if (Threads.await(this::isOver, limit)) {
      LOG.info(
          holders.isEmpty()
              ? "All callers have let go"
              : "Assuming that " + named(holders) + " let go");
      return;
    }
    String advice =
        limit.toMillis() < LAG_MS && holders.stream().anyMatch(Callers::isAddress)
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
      if (now - provider.changedAt() < LAG_MS) {
        holders = consumers.holders(worthWaitingFor(callers.mayHoldAList(now, LAG_MS)));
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
