package io.nacosctl.spring.dubbo;

import com.alibaba.nacos.api.naming.listener.EventListener;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.consumer.CallsInFlight;
import io.nacosctl.spring.nacos.Channel;
import io.nacosctl.spring.nacos.Role;
import io.nacosctl.spring.nacos.Session;
import io.nacosctl.spring.protocol.Digest;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.FailureLog;
import io.nacosctl.spring.support.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.apache.dubbo.common.URL;

/**
 * A Nacos service that Dubbo subscribes to. Dubbo gets each list from here, and the report says
 * what it made of that: an instance with no invoker is left out of the list, and an invoker that is
 * not in the list is busy.
 */
final class Subscription implements Role {
  static final String REVISION = "dubbo.metadata.revision";

  /** A report with no list would get the timed wait, which is too much for the first moment. */
  private static final Duration FIRST_LIST = Duration.ofSeconds(1);

  private static final int FORMER_INSTANCES = 1000;

  final Shares shares;
  private final DubboClient client;
  private final String group;
  private final String service;
  private final Listeners listeners;
  private final FailureLog applying;
  private final Set<CallingInvoker<?>> invokers = ConcurrentHashMap.newKeySet();
  private final Set<String> protocols = ConcurrentHashMap.newKeySet();

  /** By provider key, of the instances that Dubbo has been shown lately. */
  private final Map<String, String> addresses = new LinkedHashMap<>();

  private final AtomicBoolean due = new AtomicBoolean();
  private volatile Channel channel;
  private volatile List<Instance> latest;
  private volatile List<Instance> applied;
  private volatile boolean uncountedStreams;
  private final long standingAfter;
  private Set<String> lackedMetadata = Collections.emptySet();
  private long appliedMark;
  private boolean settling;

  Subscription(DubboClient client, String group, String service) {
    this.client = client;
    this.group = group;
    this.service = service;
    this.listeners = new Listeners(group, service);
    this.shares = new Shares();
    this.applying = new FailureLog("give Dubbo the instances of " + service);
    this.standingAfter = client.process.providers.settings().getStandingStreamAfter().toMillis();
  }

  synchronized void add(EventListener listener) {
    listeners.add(listener);
    if (channel == null) {
      channel = client.companion.follow(group, service, this);
    }
    applySoon();
  }

  void remove(EventListener listener) {
    listeners.remove(listener);
  }

  /** Dubbo is about to see these instances. */
  void note(List<Instance> instances) {
    synchronized (addresses) {
      for (Instance instance : instances) {
        String key =
            byInterface()
                ? ProviderKey.ofInterface(instance)
                : ProviderKey.ofApplication(service, instance);
        addresses.remove(key);
        addresses.put(key, instance.toInetAddr());
      }

      int most = Math.max(instances.size(), latest == null ? 0 : latest.size()) + FORMER_INSTANCES;
      addresses.keySet().removeIf(key -> addresses.size() > most);
    }
  }

  String addressOf(String key) {
    synchronized (addresses) {
      return addresses.get(key);
    }
  }

  String attachment(String address) {
    return CallerAttachment.of(client.companion.process, address, byInterface());
  }

  void adopt(CallingInvoker<?> invoker, URL url) {
    invokers.add(invoker);
    if (protocols.add(url.getProtocol())) {
      wake();
    }
    shares.check(url);
    List<Instance> list = latest;
    if (list != null && !addressesOf(list).contains(invoker.address)) {
      applySoon(); // a new reference has read an older list from the client's cache
    }
  }

  void distrustStreams() {
    if (!uncountedStreams) {
      uncountedStreams = true;
      wake();
    }
  }

  boolean isVouchedFor() {
    return !uncountedStreams;
  }

  long standingAfter() {
    return standingAfter;
  }

  @Override
  public String reportService(Names names) {
    return names.consumers();
  }

  @Override
  public boolean accept(List<Instance> instances, Session session) {
    return take(instances, client.companion.keepsLastList() || session.mayBeRefilling());
  }

  @Override
  public void fallBackOn(List<Instance> instances) {
    if (!instances.isEmpty()) {
      take(instances, true);
    }
  }

  private boolean take(List<Instance> instances, boolean unlessEmpty) {
    List<Instance> before = latest;
    if (unlessEmpty
        && instances.isEmpty()
        && (before == null ? !invokers.isEmpty() : !before.isEmpty())) {
      return false;
    }
    if (before == null || !new HashSet<>(before).equals(new HashSet<>(instances))) {
      latest = instances;
      applySoon();
    }
    if (before == null) {
      Threads.await(() -> applied != null, FIRST_LIST);
    }
    return true;
  }

  private void applySoon() {
    if (latest != null && !due.getAndSet(true)) {
      client.listThread.execute(this::apply);
    }
  }

  /** On a thread of its own, since Dubbo connects to new providers and asks for their metadata. */
  private void apply() {
    due.set(false);
    List<Instance> list = latest;
    List<Instance> pushed = new ArrayList<>(list);
    pushed.removeIf(each -> !each.isHealthy() && Session.isFromRnacos(each));
    note(pushed);
    shares.listed(list);
    noteShares();
    try {
      listeners.give(pushed);
      applied = list;
      applying.over();
    } catch (RuntimeException e) {
      applying.failed(e);
    }
    wake();
  }

  @Override
  public void warmUp(String signal) {
    if (shares.warmUp.signalled(signal, Threads.now())) {
      noteShares();
      wake();
    }
  }

  private synchronized void noteShares() {
    if (shares.areEven()) {
      client.process.consumers.uneven.remove(this);
    } else {
      client.process.consumers.uneven.add(this);
    }
  }

  @Override
  public void describe(Report report) {
    noteShares();
    List<Instance> list = applied;
    // The new mark waits for the list that was read after it.
    if (list == latest) {
      appliedMark = Long.parseLong(report.text("mark"));
    }
    report
        .with("mark", appliedMark)
        .with("host", client.host())
        .with("watching", isWatching())
        .with("ramps", shares.areHonoured())
        .with("warm_up", shares.warmUp.lastSignal() > 0 ? shares.warmUp.lastSignal() : null);
    if (uncountedStreams) {
      report
          .with(
              "why",
              "it opens Dubbo streams with a CancelableStreamObserver, whose end cannot be seen")
          .with("fix", "Pass a plain StreamObserver.");
    } else if (list == null) {
      report.with("why", "Dubbo has not taken its first list yet");
    } else {
      report.with("list", Digest.of(inUse(list))).with("weights", shares.areHonoured());
    }
    invokers.removeIf(CallingInvoker::isReleased);
    CallsInFlight calls = new CallsInFlight(standingAfter);
    invokers.forEach(invoker -> calls.add(invoker.address, invoker.oldestCall(), false));
    calls.leaveOut(list == null ? Collections.emptySet() : addressesOf(list));
    calls.describe(report);
    settling = !calls.isEmpty();
  }

  /** Leaves out the instances that should have an invoker and have none. */
  private List<Instance> inUse(List<Instance> list) {
    Set<String> reachable = new HashSet<>();
    invokers.stream().filter(CallingInvoker::isInUse).forEach(each -> reachable.add(each.address));
    Set<String> lacking = new HashSet<>();
    List<Instance> inUse = new ArrayList<>();
    for (Instance each : list) {
      if (listeners.isEmpty() || !each.isHealthy() || reachable.contains(each.toInetAddr())) {
        inUse.add(each);
      } else if (byInterface()) {
        if (!protocols.contains(each.getMetadata().getOrDefault("protocol", ""))) {
          inUse.add(each);
        }
      } else if (lacksMetadata(each)) {
        lacking.add(each.toInetAddr());
      } else if (!lackedMetadata.contains(each.toInetAddr())) {
        inUse.add(each); // it provides nothing that this process calls
      }
    }
    lackedMetadata = lacking;
    return inUse;
  }

  /** Dubbo asks a provider for its interfaces, and after a failure again in 10 s. */
  private boolean lacksMetadata(Instance instance) {
    String revision = instance.getMetadata().getOrDefault(REVISION, "0");
    return !revision.equals("0") && client.discovery.getRemoteMetadata(revision) == null;
  }

  /** It has never had an invoker: a provider subscribes to its own interfaces, for settings. */
  @Override
  public boolean isWatching() {
    return protocols.isEmpty();
  }

  @Override
  public boolean isSettling() {
    return settling;
  }

  @Override
  public boolean isFinished() {
    return invokers.stream().noneMatch(CallingInvoker::hasCalls);
  }

  private boolean byInterface() {
    return client.discovery == null;
  }

  private void wake() {
    if (channel != null) {
      channel.wake();
    }
  }

  private static Set<String> addressesOf(List<Instance> list) {
    return list.stream().map(Instance::toInetAddr).collect(Collectors.toSet());
  }
}
