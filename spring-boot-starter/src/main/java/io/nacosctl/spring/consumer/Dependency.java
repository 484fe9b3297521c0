package io.nacosctl.spring.consumer;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.nacos.Channel;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.nacos.Role;
import io.nacosctl.spring.nacos.Session;
import io.nacosctl.spring.preview.PreviewedInstances;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.Threads;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** A service that this process calls or watches: the list in use, and the calls in flight. */
final class Dependency implements Role {
  private static final Log LOG = LogFactory.getLog(Dependency.class);

  /** A balancer that reads the client's cache can know a new instance a moment before we do. */
  static final long UNLISTED_MS = 2000;

  private static final int MOST_UNLISTED = 1000;

  final String service;

  /**
   * The age in milliseconds from which a stream, or a response that nobody reads, holds nothing.
   */
  final long standingAfter;

  final Set<Claim> claims = ConcurrentHashMap.newKeySet();
  final RemovedInstances removed = new RemovedInstances();
  final WarmUp warmUp = new WarmUp();
  final PreviewedInstances previewed = new PreviewedInstances();
  final CompletableFuture<Void> firstList = new CompletableFuture<>();

  private final Companion companion;
  private final String group;
  private final String avoidedLabel;

  /**
   * Addresses that were called and that Nacos has never listed, each with its first call's time.
   */
  private final Map<String, Long> unlisted = new ConcurrentSkipListMap<>();

  private volatile InstanceList list;
  private volatile Channel channel;
  private volatile boolean watching = true;
  private volatile boolean ownBalancer;
  private volatile boolean honoursWeights;
  private volatile Doubt lastingDoubt;
  private volatile Doubt watchingDoubt;
  private volatile Doubt reportedDoubt;
  private boolean keepsLastList;
  private boolean busy;

  Dependency(
      Companion companion, String group, String service, long standingAfter, String avoidedLabel) {
    this.companion = companion;
    this.group = group;
    this.service = service;
    this.standingAfter = standingAfter;
    this.avoidedLabel = avoidedLabel;
    this.list = new InstanceList(service, companion.process, Collections.emptyList());
  }

  InstanceList list() {
    return list;
  }

  Call open() {
    return new Call(this);
  }

  /** The process subscribes. With a doubt, it may be calling in a way that nobody would see. */
  void watch(Doubt doubt) {
    watchingDoubt = doubt;
    follow();
  }

  /** Reports on the service from now on. */
  synchronized void follow() {
    if (channel == null) {
      keepsLastList = companion.keepsLastList();
      channel = companion.follow(group, service, this);
    }
  }

  /** Its balancer has been set up. */
  void balanced(boolean byStock, boolean byWeight) {
    honoursWeights = byWeight;
    called(byStock);
  }

  /** Only a call shows for sure which balancer is in use: a team's own can wrap the stock one. */
  void called(boolean byStock) {
    if (watching || !byStock && !ownBalancer) {
      if (!byStock) {
        ownBalancer = true;
      }
      follow();
      watching = false;
      channel.wake();
    }
  }

  Target target(Instance previewed) {
    return new Target(companion.process, previewed);
  }

  /** A call is going to an address that Nacos has not listed so far. */
  Target unlisted(String authority) {
    if (unlisted.size() >= MOST_UNLISTED) {
      distrust(Doubt.unlisted(authority));
    } else if (unlisted.putIfAbsent(authority, Threads.now()) == null) {
      channel.refresh();
    }
    return new Target(companion.process, authority, 0);
  }

  /** Calls may be made that the report would not cover. It is for good: they may come again. */
  void distrust(Doubt doubt) {
    if (lastingDoubt == null) {
      lastingDoubt = doubt;
      if (channel != null) {
        channel.wake();
      }
    }
  }

  boolean isVouchedFor() {
    Doubt reported = reportedDoubt;
    return lastingDoubt == null
        && (reported == null || reported == Doubt.NO_SUBSTITUTE || reported == watchingDoubt);
  }

  /** Takes the first list as a stock consumer would. It blocks for as long as Nacos does. */
  void readFirstList() throws NacosException {
    List<Instance> instances = companion.cachedInstances(group, service);
    synchronized (this) {
      if (!firstList.isDone()) {
        use(instances, true);
      }
    }
  }

  @Override
  public String reportService(Names names) {
    return names.consumers();
  }

  @Override
  public boolean accept(List<Instance> instances, Session session) {
    return use(instances, keepsLastList || session.mayBeRefilling());
  }

  @Override
  public void fallBackOn(List<Instance> instances) {
    use(instances, true);
  }

  private synchronized boolean use(List<Instance> instances, boolean unlessEmpty) {
    InstanceList next = new InstanceList(service, companion.process, instances);
    if (unlessEmpty && next.usable.isEmpty() && !list.usable.isEmpty()) {
      return false;
    }
    if (!next.isSameAs(list)) {
      // Linked first, so that a call finds each address in a list or among the removed.
      list.next = next;
      removed.update(list, next);
      warmUp.listed(next.addresses, Threads.now());
      list = next;
    }
    firstList.complete(null);
    return true;
  }

  @Override
  public void warmUp(String signal) {
    if (warmUp.signalled(signal, Threads.now()) && channel != null) {
      channel.wake();
    }
  }

  @Override
  public void previews(Set<String> offers) {
    previewed.signalled(offers);
  }

  @Override
  public void describe(Report report) {
    InstanceList current = list;
    unlisted.keySet().removeIf(each -> current.find(each) != null || removed.find(each) != null);
    CallsInFlight calls = calls();
    Doubt doubt = doubt(current, calls);
    calls.leaveOut(current.addresses);
    busy = !calls.isEmpty();
    if (doubt != null && reportedDoubt == null) {
      LOG.info("nacosctl will give this consumer of " + service + " the timed wait: " + doubt.why);
    }
    reportedDoubt = doubt;
    report
        .with("host", companion.client.host())
        .with("watching", watching)
        .with("ramps", honoursWeights && !ownBalancer)
        .with("warm_up", warmUp.lastSignal() > 0 ? warmUp.lastSignal() : null)
        .with("previews", doubt == null)
        .with("avoids_label", avoidedLabel);
    previewed.describe(report);
    if (doubt == null) {
      report.with("list", current.digest).with("weights", honoursWeights && !ownBalancer);
    } else {
      report.with("why", doubt.why).with("fix", doubt.fix);
    }
    calls.describe(report);
  }

  /** An unlisted address that Nacos may yet list counts as busy in the meantime. */
  private Doubt doubt(InstanceList current, CallsInFlight calls) {
    if (lastingDoubt != null) {
      return lastingDoubt;
    }
    if (watching && watchingDoubt != null) {
      return watchingDoubt;
    }
    for (Map.Entry<String, Long> each : unlisted.entrySet()) {
      if (Threads.now() - each.getValue() >= UNLISTED_MS) {
        return Doubt.unlisted(each.getKey());
      }
      calls.add(each.getKey(), 0, false);
    }
    return ownBalancer && current.usable.isEmpty() ? Doubt.NO_SUBSTITUTE : null;
  }

  @Override
  public boolean isWatching() {
    return watching;
  }

  @Override
  public boolean isSettling() {
    return busy;
  }

  @Override
  public boolean isFinished() {
    return calls().isEmpty();
  }

  private CallsInFlight calls() {
    claims.removeIf(claim -> claim.get() == null);
    CallsInFlight calls = new CallsInFlight(standingAfter);
    claims.forEach(claim -> claim.addTo(calls));
    return calls;
  }
}
