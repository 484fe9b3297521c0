package io.nacosctl.spring.consumer;

import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.nacos.Channel;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.nacos.Role;
import io.nacosctl.spring.nacos.Session;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Report;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** A service that this process calls: the list in use, and the calls in flight. */
final class Dependency implements Role {
  private static final Log LOG = LogFactory.getLog(Dependency.class);
  private static final int MOST_BUSY = 100;

  /** A restarted Nacos lists nothing until the providers have found it again. */
  private static final long REFILL_MS = 30_000;

  final Set<Call.Claim> claims = ConcurrentHashMap.newKeySet();
  final CompletableFuture<Void> firstList = new CompletableFuture<>();

  private final Companion companion;
  private final String service;
  private volatile Roster roster;
  private volatile Channel channel;
  private volatile boolean distrusted;
  private volatile boolean honoursWeights;
  private boolean keepsLastList;
  private boolean busy;

  Dependency(Companion companion, String service) {
    this.companion = companion;
    this.service = service;
    this.roster = new Roster(service, companion.process, Collections.emptyList());
  }

  Roster roster() {
    return roster;
  }

  Call open() {
    return new Call(this, roster);
  }

  /** Its balancer has been set up. */
  synchronized void follow(boolean honoursWeights) {
    this.honoursWeights = honoursWeights;
    if (channel == null) {
      keepsLastList =
          Boolean.parseBoolean(
              companion.discovery.getNacosProperties().getProperty("namingPushEmptyProtection"));
      channel = companion.follow(service, this);
    }
  }

  /** Calls may be made that the report would not cover. It is for good: they may come again. */
  void distrust(String why) {
    if (!distrusted) {
      distrusted = true;
      LOG.info("nacosctl will give this consumer of " + service + " the timed wait: " + why);
      if (channel != null) {
        channel.wake();
      }
    }
  }

  boolean isVouchedFor() {
    return !distrusted;
  }

  @Override
  public String reportService(Names names) {
    return names.consumers();
  }

  @Override
  public boolean accept(List<Instance> instances, Session session) {
    return use(instances, keepsLastList || session.rejoined && session.age() < REFILL_MS);
  }

  @Override
  public void fallBackOn(List<Instance> instances) {
    use(instances, true);
  }

  private boolean use(List<Instance> instances, boolean unlessEmpty) {
    Roster next = new Roster(service, companion.process, instances);
    if (unlessEmpty && next.usable.isEmpty() && !roster.usable.isEmpty()) {
      return false;
    }
    // Not for an equal list: a call that lasts for days keeps every later roster alive.
    if (!next.isSameAs(roster)) {
      roster.next = next;
      roster = next;
    }
    firstList.complete(null);
    return true;
  }

  @Override
  public void describe(Report report) {
    Set<String> addresses = new TreeSet<>();
    forgetDropped();
    claims.forEach(claim -> claim.addTo(addresses));
    addresses.removeAll(roster.addresses);
    busy = !addresses.isEmpty();
    report
        .with("host", companion.discovery.getIp())
        .with("list", distrusted ? null : roster.digest)
        .with("weights", honoursWeights && !distrusted)
        .with("busy", addresses.size() > MOST_BUSY ? Collections.singleton(Names.MORE) : addresses);
  }

  @Override
  public boolean isSettling() {
    return busy;
  }

  @Override
  public boolean isFinished() {
    forgetDropped();
    return claims.isEmpty();
  }

  private void forgetDropped() {
    claims.removeIf(claim -> claim.get() == null);
  }
}
