package io.nacosctl.spring.nacos;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.NamingService;
import com.alibaba.nacos.api.naming.listener.EventListener;
import com.alibaba.nacos.api.naming.listener.NamingEvent;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.protocol.Digest;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.FailureLog;
import io.nacosctl.spring.support.Loop;
import io.nacosctl.spring.support.Threads;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Gives a role its service's list, and nacosctl the role's report. A push is only the cue to ask
 * the server, so the list never goes back in time and is never older than the mark read before it.
 */
public final class Channel {
  private static final long TICK_MS = 1000;
  private static final long CLOSING_POLL_MS = 100;
  private static final long SAFETY_POLL_MS = 10_000;
  private static final long RETRY_MS = 3000;

  private final Companion companion;
  private final String service;
  private final String group;
  private final String reportId;
  private final Role role;
  private final Signals signals;
  private final Offer offer;
  private final Reporter reporter;
  private final Loop loop;
  private final FailureLog reading;
  private final FailureLog reporting;
  private final AtomicBoolean stale = new AtomicBoolean();
  private final AtomicReference<List<Instance>> pushed = new AtomicReference<>();
  private final EventListener listener;
  private volatile boolean leaving;
  private volatile boolean goodbyeDone;

  private NamingService subscribed;
  private Session readOn;
  private String digest;
  private long mark;
  private long nextRead;
  private long nextSignals = Long.MIN_VALUE;
  private long nextReport = Long.MIN_VALUE;

  Channel(Companion companion, String group, String service, Role role) {
    this.companion = companion;
    this.service = service;
    this.group = group;
    this.role = role;
    Names names = new Names(group, service);
    signals = new Signals(names, this::refresh, role::goodbye, role::warmUp);
    offer = new Offer(names);
    String reportService = role.reportService(names);
    reportId = companion.companions.reportId(companion, reportService);
    reporter = new Reporter(reportId, reportService);
    reading = new FailureLog("read the instances of " + service);
    reporting = new FailureLog("report on " + service + " in the group " + Names.GROUP);
    loop = new Loop(companion.pool, this::step);
    listener =
        event -> {
          if (event instanceof NamingEvent) {
            pushed.set(Session.enabled(((NamingEvent) event).getInstances()));
            refresh();
          }
        };
  }

  /** Reads the list again, then reports. */
  public void refresh() {
    stale.set(true);
    loop.wake();
  }

  /** The role has something new to say. */
  public void wake() {
    loop.wake();
  }

  boolean isFinished() {
    return role.isFinished();
  }

  void sayGoodbye() {
    leaving = true;
    loop.wake();
  }

  boolean isGoodbyeDone() {
    return goodbyeDone;
  }

  void stop() {
    loop.stop();
  }

  private long step() {
    Session session = null;
    try {
      session = companion.session();
      if (session == null) {
        throw new NacosException(NacosException.SERVER_ERROR, "Not connected to Nacos");
      }
      if (stale.getAndSet(false) || session != readOn || Threads.now() >= nextRead) {
        read(session);
        reading.over();
      }
    } catch (NacosException | RuntimeException e) {
      reading.failed(e);
      readOn = null;
      companion.failed(session);
      fallBack();
    }
    boolean reported = report(session);
    boolean soon = !reported || role.isSettling() || mustPoll();
    return soon && readOn != null ? Reporter.MIN_INTERVAL_MS : TICK_MS;
  }

  /** No push arrives during shutdown. A watcher of hundreds of services does without. */
  private boolean mustPoll() {
    return companion.isClosing() && !role.isWatching();
  }

  private void read(Session session) throws NacosException {
    if (subscribed != session.naming) {
      session.naming.subscribe(service, group, listener);
      subscribed = session.naming;
    }
    long markBefore = signals.mark();
    pushed.set(null);
    List<Instance> instances = session.query(service, group);
    if (companion.session() != session) {
      throw new NacosException(NacosException.SERVER_ERROR, "The connection to Nacos broke");
    }
    boolean accepted = role.accept(instances, session);
    if (accepted) {
      mark = markBefore;
    }
    // A change that is undone before its push brings no event, so a changed list is read once more.
    String previous = digest;
    digest = Digest.of(instances);
    long calm = accepted && digest.equals(previous) ? SAFETY_POLL_MS : TICK_MS;
    nextRead = Threads.now() + (mustPoll() ? CLOSING_POLL_MS : calm);
    readOn = session;
  }

  private void fallBack() {
    List<Instance> instances = pushed.getAndSet(null);
    if (instances == null && digest == null) {
      try {
        instances = companion.cachedInstances(group, service);
      } catch (NacosException | RuntimeException e) {
        instances = Collections.emptyList();
      }
    }
    if (instances != null) {
      role.fallBackOn(instances);
    }
  }

  /** False if the report should be tried again in a moment. */
  private boolean report(Session session) {
    Report report = new Report().with("app", companion.application).with("stack", "spring");
    role.describe(report.with("mark", mark));
    if (session == null || !session.isGrpc() || digest == null || Threads.now() < nextReport) {
      goodbyeDone = leaving;
      return true;
    }
    try {
      if (!reporter.publish(report.toJson(), session)) {
        return false;
      }
      exchangeSignals(session);
      reporting.over();
    } catch (NacosException | RuntimeException e) {
      reporting.failed(e);
      nextReport = Threads.now() + RETRY_MS;
    }
    return true;
  }

  private void exchangeSignals(Session session) throws NacosException {
    if (!signals.isJoined(session)) {
      signals.join(session);
    }
    offer.keep(leaving ? null : role.offer(), session);
    if (Threads.now() >= nextSignals || mustPoll() || signals.mayOffersHaveChanged()) {
      Set<String> offers = signals.offers();
      nextSignals = Threads.now() + SAFETY_POLL_MS;
      if (signals.read(session)) {
        refresh();
      }
      role.previews(signals.offers());
      if (!offers.equals(signals.offers())) {
        wake();
      }
    }
    if (leaving && !goodbyeDone) {
      goodbyeDone = signals.sayGoodbye(session, reportId);
    }
  }
}
