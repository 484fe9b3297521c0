package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.nacos.Session;
import io.nacosctl.spring.protocol.Intent;
import io.nacosctl.spring.support.Threads;

/**
 * Whether this instance is online. Nacos leaves a disabled instance out of the list, just like one
 * that it has lost, and forgets an operator's switch along with the instance. So this tells the two
 * apart, and keeps the registration, which the client replays, in step with the switch.
 */
final class Presence {
  /** By then a list shows a registration, even on a server that has just restarted. */
  private static final long LISTED_MS = 10_000;

  /** By then the switch that follows a change of the intent has reached this instance. */
  private static final long SWITCHED_MS = 3000;

  private final Registration client;
  private final boolean ephemeral;
  private final boolean startedEnabled;
  private final boolean startedInOutage;

  /** Null until known. */
  private Boolean online;

  private Session home;
  private long registeredAt = Threads.now();
  private Session listedOn;
  private boolean rnacos;
  private Long rewriteAt;

  /** The entry that the present state has taken into account. */
  private Intent honoured;

  private Intent latest;
  private long latestSince;
  private boolean catchingUp;

  /**
   * {@code home} is the session that registered, or null; {@code entry} is null if it was unread.
   */
  Presence(
      Registration client, boolean ephemeral, Session home, Intent entry, boolean startedEnabled) {
    this.client = client;
    this.ephemeral = ephemeral;
    this.startedEnabled = startedEnabled;
    this.startedInOutage = home == null;
    this.home = home;
    this.honoured = entry == null ? Intent.NONE : entry;
    this.latest = honoured;
    this.catchingUp = entry == null;
  }

  Boolean online() {
    return online;
  }

  boolean isHome(Session session) {
    return session == home;
  }

  /**
   * Takes in a list, of which {@code self} is this instance or null. False if the list says nothing
   * yet. {@code entry} is null while the intent cannot be read.
   */
  boolean observe(Instance self, Session session, Intent entry) throws NacosException {
    Instance registration = client.current(session);
    if (session != home) {
      register(registration, session);
      catchingUp = true;
    }
    if (entry != null && follow(entry, registration, session)) {
      return false;
    }
    // After a start in an outage, the intent may yet undo whatever the first list shows.
    if (!isSettled() && startedInOutage && online == null && entry == null) {
      return false;
    }
    if (!isSettled()
        && (self == null ? mayBeUnregistered(registration, session) : mayBeLeftOver(entry))) {
      return false;
    }
    boolean listed = self != null;
    // An inherited or unexplained state is not made to last; one that an operator caused is.
    boolean switched = online != null && online != listed && (listed || listedOn == session);
    catchingUp &= !switched;
    if (listed) {
      listedOn = session;
      rnacos = Session.isFromRnacos(self);
    }
    online = listed;
    if (registration != null) {
      boolean lasting = switched || latest.demands(listed) && honoured == latest;
      keep(
          registration,
          lasting ? listed : registration.isEnabled(),
          listed ? self.getWeight() : registration.getWeight());
      rewriteIfDue(registration, session);
    }
    return true;
  }

  /** Whether being listed may end in a moment, so that no work should start on it. */
  private boolean mayBeLeftOver(Intent entry) {
    return online == null && entry != null && entry.demands(false);
  }

  private boolean mayBeUnregistered(Instance registration, Session session) {
    boolean replayed = session.isGrpc() && ephemeral;
    boolean enabled = replayed ? registration != null && registration.isEnabled() : startedEnabled;
    return enabled && !latest.demands(false) && (listedOn != session || session.rejoined);
  }

  private boolean isSettled() {
    return Threads.now() - registeredAt > LISTED_MS;
  }

  /** Follows an entry that changed while nacosctl could not reach this instance; true if it did. */
  private boolean follow(Intent entry, Instance registration, Session session)
      throws NacosException {
    if (entry != latest) {
      latest = entry;
      latestSince = Threads.now();
    }
    boolean missed = catchingUp && entry != honoured;
    if (missed && registration != null && entry.demands(!registration.isEnabled())) {
      registration.setEnabled(!registration.isEnabled());
      if (registration.isEnabled()) {
        // r-nacos keeps a disabled instance disabled when it registers again.
        client.deregister(registration, session);
      }
      register(registration, session);
      honoured = entry;
      return true;
    }
    if (missed
        || online != null && entry.demands(online)
        || Threads.now() - latestSince > SWITCHED_MS) {
      honoured = entry;
    }
    // The intent comes over another connection, which may be back later than this one.
    catchingUp &= !isSettled();
    return false;
  }

  private void keep(Instance registration, boolean enabled, double weight) {
    if (registration.isEnabled() != enabled || registration.getWeight() != weight) {
      registration.setEnabled(enabled);
      registration.setWeight(weight);
      rewriteAt = Threads.now() + LISTED_MS;
    }
  }

  /**
   * Nacos keeps a switch beside the registration, and can lose it when any node restarts. r-nacos
   * has one record, where registering again could undo a switch made at that moment.
   */
  private void rewriteIfDue(Instance registration, Session session) throws NacosException {
    if (rewriteAt != null && Threads.now() >= rewriteAt) {
      if (!rnacos && listedOn != null) {
        client.register(registration, session);
      }
      rewriteAt = null;
    }
  }

  private void register(Instance registration, Session session) throws NacosException {
    if (registration != null) {
      client.register(registration, session);
    }
    home = session;
    registeredAt = Threads.now();
  }
}
