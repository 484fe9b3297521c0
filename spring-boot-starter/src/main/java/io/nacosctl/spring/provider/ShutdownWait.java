package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.nacos.Session;
import io.nacosctl.spring.protocol.Digest;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * The wait, in an instance that is shutting down, for its callers to let go and its work to end.
 */
final class ShutdownWait {
  private static final Log LOG = LogFactory.getLog(ShutdownWait.class);

  /** How long a stock consumer may go on calling: its 35 s cache, and the push before that. */
  private static final long LAG_MS = 40_000;

  private static final long POLL_MS = 100;

  private final Companion companion;
  private final Provider provider;
  private final Callers callers;
  private final String address;

  /** What Nacos has served in this address's bucket since it left the list. */
  private final Set<String> served = new HashSet<>();

  private final Set<String> holders = new TreeSet<>();
  private final Set<String> awaited = new TreeSet<>();
  private long nextPoll = Long.MIN_VALUE;

  ShutdownWait(Companion companion, Provider provider, Callers callers, String address) {
    this.companion = companion;
    this.provider = provider;
    this.callers = callers;
    this.address = address;
  }

  void await(Duration limit) {
    LOG.info(
        "Waiting up to " + limit.getSeconds() + " s for callers to let go and for work to finish");
    if (Threads.await(this::isOver, limit)) {
      LOG.info(
          holders.isEmpty() ? "All callers have let go" : "Assuming that " + holders + " let go");
    } else {
      LOG.warn(
          "Shutting down after nacosctl.shutdown-timeout, though still waiting for " + awaited);
    }
  }

  private boolean isOver() {
    if (Threads.now() < nextPoll) {
      return false;
    }
    awaited.clear();
    if (Threads.now() - provider.changedAt() < LAG_MS) {
      findHolders();
      awaited.addAll(holders);
    }
    awaited.addAll(provider.busy());
    awaited.addAll(callers.calling(Threads.now()));
    nextPoll = Threads.now() + POLL_MS;
    return awaited.isEmpty();
  }

  /** Those who may still have this address: recent callers and reporting consumers. */
  private void findHolders() {
    holders.clear();
    Set<String> released = new HashSet<>();
    try {
      Session session = companion.session();
      if (session != null && session.isGrpc()) {
        readReports(session)
            .forEach((process, report) -> (hasLetGo(report) ? released : holders).add(process));
      }
    } catch (NacosException | RuntimeException e) {
      LOG.debug("Cannot read the consumers' reports, so each caller gets its full lag", e);
    }
    callers.recent(Threads.now()).stream()
        .filter(caller -> !released.contains(caller))
        .forEach(holders::add);
  }

  private Map<String, Report> readReports(Session session) throws NacosException {
    String service = companion.discovery.getService();
    String group = companion.discovery.getGroup();
    List<Instance> listed = new ArrayList<>(session.query(service, group));
    if (listed.stream().anyMatch(each -> each.toInetAddr().equals(address))) {
      holders.add("Nacos");
    } else {
      served.add(Digest.at(address, Digest.of(listed)));
      listed.removeIf(each -> !each.isHealthy()); // as r-nacos pushes it
      served.add(Digest.at(address, Digest.of(listed)));
    }
    return ConsumerReports.read(session, new Names(group, service));
  }

  private boolean hasLetGo(Report report) {
    return served.contains(Digest.at(address, report.text("list")))
        && !report.list("busy").contains(address)
        && !report.list("busy").contains(Names.MORE);
  }
}
