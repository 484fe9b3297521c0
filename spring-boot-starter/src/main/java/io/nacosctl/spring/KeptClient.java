package io.nacosctl.spring;

import com.alibaba.cloud.nacos.registry.NacosAutoServiceRegistration;
import io.nacosctl.spring.support.Fields;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Keeps the Nacos client open for the goodbye. Spring Cloud Alibaba 2023.0.3.3 stops its
 * registration when shutdown begins, which closes the client and drops every report. A registration
 * that seems not to be running does nothing.
 */
final class KeptClient implements SmartLifecycle {
  private final ApplicationContext context;
  private volatile boolean running;
  private volatile AtomicBoolean hidden;

  KeptClient(ApplicationContext context) {
    this.context = context;
  }

  void closing(ContextClosedEvent event) {
    if (event.getApplicationContext() == context && running) {
      Object registration =
          context.getBeanProvider(NacosAutoServiceRegistration.class).getIfUnique();
      Object flag = Fields.find(registration, "running");
      if (flag instanceof AtomicBoolean && ((AtomicBoolean) flag).getAndSet(false)) {
        hidden = (AtomicBoolean) flag;
      }
    }
  }

  @Override
  public int getPhase() {
    return Integer.MIN_VALUE;
  }

  @Override
  public void start() {
    running = true;
  }

  /** The registration closes the client when its bean is destroyed, as in other releases. */
  @Override
  public void stop() {
    running = false;
    if (hidden != null) {
      hidden.set(true);
    }
  }

  @Override
  public boolean isRunning() {
    return running;
  }
}
