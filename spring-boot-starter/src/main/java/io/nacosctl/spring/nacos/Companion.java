package io.nacosctl.spring.nacos;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.cloud.nacos.NacosServiceManager;
import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.NamingService;
import com.alibaba.nacos.api.naming.pojo.Instance;
import com.alibaba.nacos.client.naming.remote.NamingClientProxy;
import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.support.Threads;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;

/** This process as nacosctl knows it. It speaks through the application's own Nacos client. */
public final class Companion {
  private static final Duration LAST_CALLS = Duration.ofSeconds(5);
  private static final Duration GOODBYE = Duration.ofSeconds(3);
  private static final String GRPC = "clientProxy.grpcClientProxy";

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
    return follow(discovery.getGroup(), service, role);
  }

  public Channel follow(String group, String service, Role role) {
    Channel channel = new Channel(this, group, service, role);
    channels.add(channel);
    if (closed) {
      channel.stop();
    }
    channel.refresh();
    return channel;
  }

  /** The present session, or null while the client is not connected. */
  public Session session() {
    return sessionOf(naming()); // making a client waits for Nacos, so not under the lock
  }

  /** The list as the client has it. The first time it subscribes, and so waits for Nacos. */
  public List<Instance> cachedInstances(String group, String service) throws NacosException {
    return Session.enabled(naming().getAllInstances(service, group));
  }

  /** Whether the application has asked its client to ignore an empty list. */
  public boolean keepsLastList() {
    return Boolean.parseBoolean(
        discovery.getNacosProperties().getProperty("namingPushEmptyProtection"));
  }

  /** What the client subscribes to, each as group@@service, with @@clusters if it names any. */
  @SuppressWarnings("unchecked")
  public Set<String> subscriptions() {
    // From the field, since the getter would make a client for an application that has none.
    Object naming = Fields.find(manager, "namingService");
    Object all = Fields.find(naming, GRPC + ".redoService.subscribes");
    return all instanceof Map ? ((Map<String, ?>) all).keySet() : Collections.emptySet();
  }

  private synchronized Session sessionOf(NamingService naming) {
    boolean sameClient = session != null && session.naming == naming;
    Object grpc = sameClient ? session.grpc : Fields.find(naming, GRPC);
    // The client reconnects by itself, and tells nobody.
    Object connection = Fields.find(grpc, "rpcClient.currentConnection");
    // Not getServerStatus(): with the connection down it asks over HTTP, and Nacos may hang.
    if (grpc != null && !((NamingClientProxy) grpc).serverHealthy()) {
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
