package io.nacosctl.spring.work.rocketmq;

import org.apache.rocketmq.common.message.MessageQueue;

/**
 * For a consumer whose queues the broker shares out: what it has fetched waits until it is online.
 */
final class RocketPause extends RocketGate {
  private boolean open = true;

  RocketPause(RocketClient client) {
    super(client);
  }

  @Override
  synchronized void open() {
    open = true;
    notifyAll();
  }

  @Override
  synchronized void close() {
    open = false;
  }

  @Override
  synchronized Runnable enter(MessageQueue queue, long lastOffset) throws InterruptedException {
    while (!open) {
      wait();
    }
    inHand.incrementAndGet();
    return inHand::decrementAndGet;
  }
}
