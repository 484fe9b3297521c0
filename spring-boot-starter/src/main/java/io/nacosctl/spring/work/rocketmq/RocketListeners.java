package io.nacosctl.spring.work.rocketmq;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Listeners;
import org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer;

/** Finds the containers of rocketmq-spring, which are all beans. */
public final class RocketListeners extends Listeners {
  public RocketListeners() {
    super("rocketmq");
  }

  @Override
  public void afterInit(Object bean) {
    if (bean instanceof DefaultRocketMQListenerContainer) {
      DefaultRocketMQListenerContainer container = (DefaultRocketMQListenerContainer) bean;
      RocketContainer listener = new RocketContainer(container, this);
      if (!listener.excluded(container.getConsumerGroup())) {
        // It has no autoStartup, but nobody starts one that says it is running.
        Fields.set(container, "running", true);
        track(container, () -> listener).follow();
      }
    }
  }
}
