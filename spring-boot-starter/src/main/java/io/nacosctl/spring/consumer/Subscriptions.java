package io.nacosctl.spring.consumer;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.support.Loop;
import io.nacosctl.spring.support.Threads;
import java.util.HashSet;
import java.util.Set;
import org.springframework.context.SmartLifecycle;

/**
 * Has the process report on every service that it subscribes to. Spring Boot Admin and a gateway's
 * discovery locator subscribe to all, and without a report each would cost a switch the timed wait.
 */
final class Subscriptions implements SmartLifecycle {
  private static final long TICK_MS = 500;

  private final Companion companion;
  private final NacosDiscoveryProperties discovery;
  private final Dependencies dependencies;
  private final Doubt doubt;
  private final Set<String> seen = new HashSet<>();
  private final Loop loop = new Loop(Threads.pool("subscriptions", 1), this::followNew);
  private volatile boolean running;

  Subscriptions(
      Companion companion,
      NacosDiscoveryProperties discovery,
      Dependencies dependencies,
      Doubt doubt) {
    this.companion = companion;
    this.discovery = discovery;
    this.dependencies = dependencies;
    this.doubt = doubt;
  }

  @Override
  public void start() {
    running = true;
    loop.wake();
  }

  @Override
  public void stop() {
    running = false;
    if (companion.isClosing()) { // and not merely paused
      loop.stop();
    }
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  private long followNew() {
    for (String subscription : companion.subscriptions()) {
      String[] parts = subscription.split("@@");
      // A third part names clusters. Nacos keeps one subscription to a service for a connection,
      // so ours to the whole service would take its place.
      if (parts.length == 2 && !isOurs(parts[0], parts[1]) && seen.add(subscription)) {
        dependencies.get(parts[0], parts[1]).watch(doubt);
      }
    }
    return TICK_MS;
  }

  /** The companion itself subscribes to signals, and to the service that the process provides. */
  private boolean isOurs(String group, String service) {
    return group.equals(Names.GROUP)
        || discovery.isRegisterEnabled()
            && group.equals(discovery.getGroup())
            && service.equals(discovery.getService());
  }
}
