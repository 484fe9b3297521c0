package io.nacosctl.spring.nacos;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.cloud.nacos.NacosServiceManager;
import com.alibaba.nacos.api.naming.NamingService;
import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.support.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;

/** This process as nacosctl knows it. It speaks through the application's own Nacos client. */
public final class Companion {
  private static final Duration LAST_CALLS = Duration.ofSeconds(5);
  private static final Duration GOODBYE = Duration.ofSeconds(2);

  public final String process;
  public final String application;
  public final NacosDiscoveryProperties discovery;

  final ScheduledExecutorService pool = Threads.pool("nacos", 4);
  private final NacosServiceManager manager;
  private final List<Channel> channels = new CopyOnWriteArrayList<>();
  private Session session;
  private volatile boolean closing;
  private volatile boolean closed;

  public Companion(
      String process,
      String application,
      NacosDiscoveryProperties discovery,
      NacosServiceManager manager) {
    this.process = process;
    this.application = application;
    this.discovery = discovery;
    this.manager = manager;
  }

  /** Follows a service and reports on it, from now until the process ends. */
  public Channel follow(String service, Role role) {
    Channel channel = new Channel(this, service, role);
    channels.add(channel);
    if (!closed) {
      channel.refresh();
    }
    return channel;
  }

  /** The present session, or null while the client is not connected. */
  public synchronized Session session() {
    NamingService naming = naming();
    boolean sameClient = session != null && session.naming == naming;
    Object grpc = sameClient ? session.grpc : Fields.find(naming, "clientProxy.grpcClientProxy");
    // The client reconnects by itself, and tells nobody.
    Object connection = Fields.find(grpc, "rpcClient.currentConnection");
    if (grpc != null && !"UP".equals(naming.getServerStatus())) {
      return null;
    }
    if (!sameClient || session.connection != connection) {
      session = new Session(naming, grpc, connection, session != null);
    }
    return session;
  }

  /** A 1.x client has no connection, so a failed call is the only sign of an outage. */
  synchronized void failed(Session failed) {
    if (failed != null && failed == session && !failed.isGrpc()) {
      session = new Session(failed.naming, null, null, true);
    }
  }

  /** Spring Cloud Alibaba replaces the client whenever it deregisters, so it is never kept. */
  @SuppressWarnings("deprecation")
  NamingService naming() {
    try {
      return manager.getNamingService();
    } catch (NoSuchMethodError olderRelease) {
      return manager.getNamingService(discovery.getNacosProperties());
    }
  }

  /** The client's own shutdown hook ends its events, so from now on lists are polled. */
  public void beginClosing() {
    closing = true;
    channels.forEach(Channel::refresh);
  }

  public boolean isClosing() {
    return closing;
  }

  /** Tells nacosctl not to wait for this process, once its calls and work have finished. */
  public void sayGoodbye() {
    if (Threads.await(() -> channels.stream().allMatch(Channel::isFinished), LAST_CALLS)) {
      channels.forEach(Channel::sayGoodbye);
      Threads.await(() -> channels.stream().allMatch(Channel::isGoodbyeDone), GOODBYE);
    }
  }

  public void close() {
    closed = true;
    channels.forEach(Channel::stop);
  }
}
