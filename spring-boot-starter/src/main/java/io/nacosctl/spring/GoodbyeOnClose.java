package io.nacosctl.spring;

import io.nacosctl.spring.nacos.Companions;
import org.springframework.context.SmartLifecycle;

/** Says goodbye last: after the web server and the listeners. */
final class GoodbyeOnClose implements SmartLifecycle {

  private final Companions companions;
  private volatile boolean running;

  GoodbyeOnClose(Companions companions) {

    this.companions = companions;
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
    if (companions.isClosing()) { // and not merely paused
      companions.sayGoodbye();
      companions.close();
    }
  }

  @Override
  public boolean isRunning() {
    return running;
  }
}
