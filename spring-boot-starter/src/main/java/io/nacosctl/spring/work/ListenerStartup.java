package io.nacosctl.spring.work;

import java.util.function.Consumer;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;

/** Tells the listeners when Spring has reached a phase of starting the application. */
final class ListenerStartup implements SmartLifecycle {
  private final ApplicationContext context;
  private final int phase;
  private final Consumer<Listeners> tell;
  private volatile boolean running;

  ListenerStartup(ApplicationContext context, int phase, Consumer<Listeners> tell) {
    this.phase = phase;
    this.tell = tell;
    this.context = context;
  }

  @Override
  public int getPhase() {
    return phase;
  }

  @Override
  public void start() {
    running = true;
    context.getBeansOfType(Listeners.class).values().forEach(tell);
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
