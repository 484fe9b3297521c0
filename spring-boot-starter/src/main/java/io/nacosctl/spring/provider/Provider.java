package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.nacos.Role;
import io.nacosctl.spring.nacos.Session;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.Threads;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** This registered instance: runs its work while it is online, and says when it has drained. */
final class Provider implements Role {
  private static final Log LOG = LogFactory.getLog(Provider.class);
  private static final long IDLE_MS = 60_000;
  private static final int MOST_BUSY = 20;
  private static final int LONGEST_TEXT = 100;

  private final Identity identity;
  private final Registrations registrations;
  private final Presence presence;
  private final IntentWatch intent;
  private final Requests requests;
  private final List<Worker> workers;
  private final WorkSwitch workSwitch;

  /** Null where another of the process's registrations publishes them. */
  private final StateEvents events;

  private List<Instance> instances = Collections.emptyList();
  private volatile boolean leaving;
  private String describedMark = "";
  private Long drainedSince;

  /** Null until known. */
  private volatile Boolean online;

  private volatile long changedAt;
  private volatile boolean wasOnline;
  private volatile boolean presumedOnline;

  Provider(
      Identity identity,
      Registrations registrations,
      Presence presence,
      IntentWatch intent,
      Requests requests,
      List<Worker> workers,
      StateEvents events) {
    this.identity = identity;
    this.registrations = registrations;
    this.presence = presence;
    this.intent = intent;
    this.requests = requests;
    this.workers = workers;
    this.workSwitch = new WorkSwitch(workers, intent);
    this.events = events;
  }

  @Override
  public String reportService(Names names) {
    return names.providers();
  }

  @Override
  public boolean accept(List<Instance> listed, Session session) throws NacosException {
    requests.countOutcomes(intent.hasCanary());
    if (requests.preview != null) {
      requests.preview.follow(intent.preview(), identity.address);
    }
    workSwitch.update();
    boolean listedOnline = false;
    // A lock of its own, since this may wait for Nacos and leaving must not.
    synchronized (presence) {
      if (!leaving) {
        if (!presence.isHome(session)) {
          intent.refresh();
        }
        Instance self =
            listed.stream()
                .filter(each -> each.toInetAddr().equals(identity.address))
                .findAny()
                .orElse(null);
        if (!presence.observe(self, session, intent.entryIfRead())) {
          return false;
        }
        listedOnline = presence.online();
      }
    }
    synchronized (this) {
      instances = listed;
      wasOnline |= listedOnline;
      become(!leaving && listedOnline);
    }
    return true;
  }

  /** Lets work run while Nacos is away, until a list says otherwise. */
  synchronized void presumeOnline() {
    LOG.warn("Nacos is away. Until it is back, this instance takes itself to be online");
    presumedOnline = true;
    become(true);
  }

  /** From here on it is offline, whatever Nacos lists. */
  synchronized void leave() {
    presumedOnline |= online == null;
    leaving = true;
    become(false);
  }

  /** After {@link #leave}. A registration that is under way ends first, or it would stay. */
  void deregister(Runnable request) {
    synchronized (presence) {
      request.run();
    }
  }

  boolean isOffline() {
    return Boolean.FALSE.equals(online);
  }

  boolean mayHaveBeenListed() {
    return wasOnline || presumedOnline;
  }

  private void become(boolean nowOnline) {
    if (online == null || online != nowOnline) {
      LOG.info(identity.address + " is " + (nowOnline ? "online" : "offline"));
      changedAt = Threads.now();
      if (nowOnline) {
        requests.callers.wentOnline();
      } else {
        requests.callers.wentOffline(changedAt);
      }
      online = nowOnline;
      workSwitch.switched(nowOnline);
    }
    if (events != null) {
      events.publish(identity.address, nowOnline, instances);
    }
  }

  long changedAt() {
    return changedAt;
  }

  @Override
  public void goodbye(String process) {
    requests.callers.goodbye(process);
  }

  @Override
  public String offer() {
    return leaving || requests.preview == null ? null : requests.preview.offer();
  }

  @Override
  public void describe(Report report) {
    if (requests.preview != null) {
      requests.preview.describe(report);
    }
    identity.describe(report);
    workSwitch.describe(report);
    registrations.describe(identity, report);
    Boolean state = online;
    boolean serving = Boolean.TRUE.equals(state);
    // In this order: a request that has just ended is still seen among the calling.
    Set<String> busy = serving ? Collections.emptySet() : busy();
    long now = Threads.now();
    Set<String> calling = requests.callers.calling(now);
    if (state == null || serving || !busy.isEmpty() || !calling.isEmpty()) {
      drainedSince = null;
    } else if (drainedSince == null) {
      drainedSince = now;
    }
    report
        .with("state", serving ? "online" : drainedSince == null ? "draining" : "drained")
        .with(
            "busy", busy.stream().limit(MOST_BUSY).map(Provider::cut).collect(Collectors.toList()))
        .with("callers", requests.callers.recent(now))
        .with("calling", calling)
        .with("idle", drainedSince != null && now - drainedSince >= IDLE_MS)
        .with("intent_error", cut(intent.error()))
        .with("never_online", !wasOnline);
    String mark = report.text("mark");
    report
        .with("names", requests.callers.names())
        .with("quiet", requests.callers.quiet(now, !mark.equals(describedMark)));
    describedMark = mark;
    requests.webSockets.noteNew(now);
    long streams = serving ? 0 : requests.standingStreams();
    report.with("streams", streams > 0 ? streams : null);
    Outcomes outcomes = requests.outcomes;
    if (outcomes != null) {
      outcomes.describe(report);
    }
  }

  SortedSet<String> busy() {
    SortedSet<String> busy = new TreeSet<>();
    workers.forEach(worker -> worker.busy().forEach(name -> busy.add(String.valueOf(name))));
    requests.addBusy(busy);
    return busy;
  }

  @Override
  public boolean isSettling() {
    return !Boolean.TRUE.equals(online) || requests.outcomes != null || workSwitch.isSettling();
  }

  @Override
  public boolean isFinished() {
    return busy().isEmpty();
  }

  private static String cut(String text) {
    return text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) : text;
  }
}
