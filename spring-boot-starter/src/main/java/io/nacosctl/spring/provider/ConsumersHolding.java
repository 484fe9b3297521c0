package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.nacos.Session;
import io.nacosctl.spring.protocol.Digest;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.Threads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.commons.logging.LogFactory;

/**
 * Which reporting consumers still have the address of an instance that has left the registry. Nacos
 * is asked on a thread of its own, so that one which hangs cannot prolong a shutdown.
 */
final class ConsumersHolding {
  static final String NACOS = "Nacos";

  private static final long POLL_MS = 100;

  private final Companion companion;
  private final Identity identity;
  private final String address;
  private final Predicate<String> saidGoodbye;
  private final ScheduledExecutorService thread = Threads.pool("shutdown", 1);

  /** What Nacos has served in this address's bucket since it left the list. */
  private final Set<String> served = new HashSet<>();

  /** The last report of each process. One that vanishes may be calling from its cache. */
  private final Map<String, Report> reports = new HashMap<>();

  private boolean listed = true;

  ConsumersHolding(Companion companion, Identity identity, Predicate<String> saidGoodbye) {
    this.companion = companion;
    this.identity = identity;
    this.address = identity.address;
    this.saidGoodbye = saidGoodbye;
  }

  void watchAfter(Runnable deregister) {
    thread.execute(deregister);
    thread.scheduleWithFixedDelay(this::read, 0, POLL_MS, TimeUnit.MILLISECONDS);
  }

  void close() {
    thread.shutdown();
  }

  /** Those of {@code callers} that have not reported letting go, and whoever else holds on. */
  synchronized Set<String> holders(Set<String> callers) {
    Set<String> holders = new TreeSet<>(callers);
    reports.forEach(
        (process, report) -> {
          if (hasLetGo(report) || saidGoodbye.test(process)) {
            holders.remove(process);
          } else if (!"true".equals(report.text("watching"))) {
            holders.add(process);
          }
        });
    if (listed) {
      holders.add(NACOS);
    }
    return holders;
  }

  /** Null if it has no readable report. */
  synchronized String name(String process) {
    return CallerNames.in(reports.get(process));
  }

  synchronized void take(List<Instance> instances, Map<String, Report> latest) {
    listed = instances.stream().anyMatch(each -> each.toInetAddr().equals(address));
    if (!listed) {
      List<Instance> healthy = new ArrayList<>(instances);
      healthy.removeIf(each -> !each.isHealthy()); // as r-nacos pushes it
      served.add(Digest.at(address, Digest.of(instances)));
      served.add(Digest.at(address, Digest.of(healthy)));
    }
    reports.putAll(latest);
  }

  private void read() {

    try {
      Session session = companion.session();
      if (session != null && session.isGrpc()) {
        take(
            session.query(identity.service, identity.group),
            ConsumerReports.read(session, identity.names()));
        return;
      }
    } catch (NacosException | RuntimeException e) {
      LogFactory.getLog(ConsumersHolding.class)
          .debug("Cannot read the consumers' reports, so each caller gets its full lag", e);
    }
    synchronized (this) {
      listed = false;
    }
  }

  private boolean hasLetGo(Report report) {
    return served.contains(Digest.at(address, report.text("list")))
        && !report.list("busy").contains(address)
        && !report.list("busy").contains(Names.MORE);
  }
}
