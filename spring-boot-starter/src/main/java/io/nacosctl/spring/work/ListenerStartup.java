package io.nacosctl.spring.work;

import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;

/** Tells the listeners that Spring is about to start the application's containers. */
final class ListenerStartup implements SmartLifecycle {
  private final ApplicationContext context;
  private volatile boolean running;

  ListenerStartup(ApplicationContext context) {
    this.context = context;
  }

  @Override
  public int getPhase() {
    return Integer.MIN_VALUE;
  }

  @Override
  public void start() {
    running = true;
    context.getBeansOfType(Listeners.class).values().forEach(Listeners::applicationStarting);
  }

  @Override
  public void stop() {
    running = false;
  }

  @Override
  public boolean isRunning() {
    return running;
  }
}
