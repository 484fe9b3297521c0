package io.nacosctl.spring.nacos;

import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.support.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** This process's companions, one for each of its Nacos clients. They end together. */
public final class Companions {
  private static final Duration LAST_CALLS = Duration.ofSeconds(5);
  private static final Duration GOODBYE = Duration.ofSeconds(3);

  private final String process;
  final String application;
  private final List<Companion> all = new CopyOnWriteArrayList<>();
  private final Set<String> reportServices = ConcurrentHashMap.newKeySet();
  private volatile boolean closing;

  public Companions(String process, String application) {
    this.process = process;
    this.application = application;
  }

  public Companion add(NacosClient client) {
    return add(client, process);
  }

  /** To nacosctl, a companion with an id of its own is one more process. */
  public Companion add(NacosClient client, String id) {
    Companion companion = new Companion(this, client, id);
    all.add(companion);
    return companion;
  }

  /**
   * Two clients may report in one service, where the second's report must not replace the first.
   */
  String reportId(Companion companion, String reportService) {
    String id = companion.process;
    boolean first = reportServices.add(id + " " + companion.namespace() + " " + reportService);
    return first ? id : Names.newProcessId();
  }

  /** The client's own shutdown hook ends its events, so from now on lists are polled. */
  public void beginClosing() {
    closing = true;
    channels().forEach(Channel::refresh);
  }

  public boolean isClosing() {
    return closing;
  }

  /** Tells nacosctl not to wait for this process, once its calls and work have finished. */
  public void sayGoodbye() {
    if (Threads.await(() -> channels().allMatch(Channel::isFinished), LAST_CALLS)) {
      channels().forEach(Channel::sayGoodbye);
      Threads.await(() -> channels().allMatch(Channel::isGoodbyeDone), GOODBYE);
    }
  }

  public void close() {
    all.forEach(Companion::close);
  }

  private Stream<Channel> channels() {
    return all.stream().flatMap(companion -> companion.channels.stream());
  }
}
