package io.nacosctl.spring.nacos;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.NamingService;
import com.alibaba.nacos.api.naming.pojo.Instance;
import com.alibaba.nacos.client.naming.remote.NamingClientProxy;
import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.support.Threads;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;

/** This process as nacosctl knows it, speaking through one of the application's Nacos clients. */
public final class Companion {
  private static final String GRPC = "clientProxy.grpcClientProxy";

  public final String process;
  public final String application;
  public final NacosClient client;
  final ScheduledExecutorService pool = Threads.pool("nacos", 4);
  final Companions companions;
  final List<Channel> channels = new CopyOnWriteArrayList<>();
  private Session session;
  private volatile boolean closed;

  Companion(Companions companions, NacosClient client, String process) {
    this.companions = companions;
    this.process = process;
    this.application = companions.application;
    this.client = client;
  }

  /** Its id, with one spelling for the default. */
  public String namespace() {
    String id = client.properties().getProperty("namespace", "");
    return id.isEmpty() ? "public" : id;
  }

  /** Follows a service and reports on it, from now until the process ends. */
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
    return sessionOf(client.naming()); // making a client waits for Nacos, so not under the lock
  }

  /** The list as the client has it. The first time it subscribes, and so waits for Nacos. */
  public List<Instance> cachedInstances(String group, String service) throws NacosException {
    return Session.enabled(client.naming().getAllInstances(service, group));
  }

  /** Whether the application has asked its client to ignore an empty list. */
  public boolean keepsLastList() {
    return Boolean.parseBoolean(client.properties().getProperty("namingPushEmptyProtection"));
  }

  /** What the client subscribes to, each as group@@service, with @@clusters if it names any. */
  @SuppressWarnings("unchecked")
  public Set<String> subscriptions() {
    Object all = Fields.find(client.existing(), GRPC + ".redoService.subscribes");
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

  public boolean isClosing() {
    return companions.isClosing();
  }

  public void close() {
    closed = true;
    channels.forEach(Channel::stop);
  }
}
