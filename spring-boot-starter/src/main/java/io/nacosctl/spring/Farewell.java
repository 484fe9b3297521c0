package io.nacosctl.spring;

import io.nacosctl.spring.nacos.Companion;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.Ordered;

/** Hears of the shutdown first, and says goodbye last: after the web server and the listeners. */
final class Farewell implements ApplicationListener<ContextClosedEvent>, SmartLifecycle, Ordered {
  private final ApplicationContext context;
  private final Companion companion;
  private volatile boolean running;

  Farewell(ApplicationContext context, Companion companion) {
    this.context = context;
    this.companion = companion;
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    if (event.getApplicationContext() == context) {
      companion.beginClosing();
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

  @Override
  public void stop() {
    running = false;
    if (companion.isClosing()) { // and not merely paused
      companion.sayGoodbye();
      companion.close();
    }
  }

  @Override
  public boolean isRunning() {
    return running;
  }
}
