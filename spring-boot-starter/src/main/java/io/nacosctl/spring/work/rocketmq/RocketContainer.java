package io.nacosctl.spring.work.rocketmq;

import io.nacosctl.spring.work.Listener;
import io.nacosctl.spring.work.Listeners;
import java.util.Collections;
import java.util.List;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer;

/**
 * A rocketmq-spring container. Its consumer first starts when the instance is online, and is never
 * shut down, because it could not start again. Parked, it is out of its group.
 */
final class RocketContainer extends Listener {
  private final DefaultRocketMQListenerContainer container;
  private volatile RocketGate gate;

  RocketContainer(DefaultRocketMQListenerContainer container, Listeners listeners) {
    super(listeners);
    this.container = container;
  }

  @Override
  public void resume() throws Exception {
    if (wanted() && gate == null) {
      start();
    } else if (wanted()) {
      gate.open();
    }
  }

  private void start() throws Exception {
    DefaultMQPushConsumer consumer = container.getConsumer();
    gate = RocketGate.before(consumer, this);
    try {
      consumer.start();
    } catch (MQClientException | RuntimeException e) { // unchecked: the name server is away
      consumer.shutdown();
      gate = null;
      container.afterPropertiesSet(); // makes a new consumer for the next try
      throw e;
    }
  }

  @Override
  public void drain() throws InterruptedException {
    if (wanted() && gate != null) {
      gate.close();
    }
  }

  @Override
  public List<String> sources() {
    return Collections.singletonList(container.getTopic());
  }

  @Override
  public boolean wanted() {
    return container.isRunning();
  }

  @Override
  public boolean working() {
    RocketGate current = gate;
    return current != null && current.working();
  }
}
