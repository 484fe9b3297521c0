package io.nacosctl.spring.work.rocketmq;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Listeners;
import org.apache.rocketmq.spring.annotation.MessageModel;
import org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer;
import org.springframework.util.ClassUtils;

/** Finds the containers of rocketmq-spring, which are all beans. Broadcasts are left alone. */
public final class RocketListeners extends Listeners {
  /** An application may have only the binder, which does not use rocketmq-spring. */
  private final boolean hasContainers =
      ClassUtils.isPresent(
          "org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer", null);

  public RocketListeners() {
    super("rocketmq");
  }

  @Override
  public boolean holdBinding(Object endpoint) {
    if (!endpoint.getClass().getName().equals(RocketBinding.TYPE)) {
      return false;
    }
    RocketBinding binding = new RocketBinding(endpoint, this);
    if (binding.takesSharedMessages()) {
      binding.park();
      track(endpoint, () -> binding).follow();
    }
    return true;
  }

  @Override
  public void afterInit(Object bean) {
    if (hasContainers && bean instanceof DefaultRocketMQListenerContainer) {
      DefaultRocketMQListenerContainer container = (DefaultRocketMQListenerContainer) bean;
      RocketContainer listener = new RocketContainer(container, this);
      if (container.getMessageModel() != MessageModel.BROADCASTING
          && !listener.excluded(container.getConsumerGroup())) {
        // It has no autoStartup, but nobody starts one that says it is running.
        Fields.set(container, "running", true);
        track(container, () -> listener).follow();
      }
    }
  }
}
