package io.nacosctl.spring;

import io.nacosctl.spring.nacos.Companion;
import org.springframework.context.SmartLifecycle;

/** Says goodbye last: after the web server and the listeners. */
final class GoodbyeOnClose implements SmartLifecycle {

  private final Companion companion;
  private volatile boolean running;

  GoodbyeOnClose(Companion companion) {

    this.companion = companion;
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
