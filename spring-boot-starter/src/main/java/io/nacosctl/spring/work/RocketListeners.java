package io.nacosctl.spring.work;

import io.nacosctl.spring.support.Fields;
import org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer;

/** Finds the containers of rocketmq-spring, which are all beans. */
final class RocketListeners extends Listeners {
  RocketListeners() {
    super("rocketmq");
  }

  @Override
  void afterInit(Object bean) {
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
