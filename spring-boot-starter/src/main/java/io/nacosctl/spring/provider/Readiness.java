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
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Whether a platform may count on this new instance, and stop another in its place: Nacos lists it,
 * and its reporting consumers have it. Once it is ready it stays so.
 */
final class Readiness {
  private static final Log LOG = LogFactory.getLog(Readiness.class);
  private static final long POLL_MS = 250;
  private static final Set<String> NACOS = Collections.singleton("Nacos");

  private final Companion companion;
  private final Identity identity;
  private final String address;
  private final Duration limit;
  private final long since = Threads.now();
  private final ScheduledExecutorService thread = Threads.pool("readiness", 1);

  /** What Nacos has served in this address's bucket while it was listed. */
  private final Set<String> served = new HashSet<>();

  private volatile Set<String> awaited = NACOS;

  Readiness(Companion companion, Identity identity, Duration limit) {
    this.companion = companion;
    this.identity = identity;
    this.address = identity.address;
    this.limit = limit;
  }

  /** The limit is kept here, so that a Nacos which hangs cannot prolong it. */
  boolean isReady() {
    return awaited.isEmpty() || Threads.now() - since >= limit.toMillis();
  }

  /** No consumer will have an instance that is offline, so that one is ready. */
  void watch(BooleanSupplier isOffline) {
    thread.scheduleWithFixedDelay(() -> look(isOffline), 0, POLL_MS, TimeUnit.MILLISECONDS);
  }

  void close() {
    thread.shutdown();
  }

  void take(List<Instance> instances, Map<String, Report> reports) {
    List<Instance> healthy = new ArrayList<>(instances);
    healthy.removeIf(each -> !each.isHealthy()); // as r-nacos pushes it
    if (healthy.stream().noneMatch(each -> each.toInetAddr().equals(address))) {
      awaited = NACOS;
      return;
    }
    served.add(Digest.at(address, Digest.of(instances)));
    served.add(Digest.at(address, Digest.of(healthy)));
    Set<String> lacking = new TreeSet<>();
    reports.forEach(
        (process, report) -> {
          if (lacksIt(report)) {
            lacking.add(report.text("app") + " at " + report.text("host"));
          }
        });
    awaited = lacking;
  }

  private boolean lacksIt(Report report) {
    String list = report.text("list");
    boolean halfWritten = report.text("stack").isEmpty();
    boolean vouches = !list.isEmpty() && !"true".equals(report.text("watching"));
    return halfWritten || vouches && !served.contains(Digest.at(address, list));
  }

  private void look(BooleanSupplier isOffline) {
    if (isOffline.getAsBoolean()) {
      awaited = Collections.emptySet();
    } else if (!isReady()) {
      read();
    }
    if (awaited.isEmpty()) {
      LOG.info(address + " is ready");
      close();
    } else if (isReady()) {
      LOG.warn(
          "Ready after nacosctl.readiness-timeout, though these do not have "
              + address
              + " yet: "
              + String.join(", ", awaited));
      close();
    }
  }

  private void read() {

    try {
      Session session = companion.session();
      if (session != null) {
        take(session.query(identity.service, identity.group), reports(session, identity.names()));
      }
    } catch (NacosException | RuntimeException e) {
      LOG.debug("Cannot tell whether consumers have this instance", e);
    }
  }

  private static Map<String, Report> reports(Session session, Names names) throws NacosException {
    try {
      return session.isGrpc() ? ConsumerReports.read(session, names) : Collections.emptyMap();
    } catch (NacosException e) {
      if (e.getErrCode() != NacosException.NO_RIGHT) {
        throw e;
      }
      return Collections.emptyMap();
    }
  }
}
