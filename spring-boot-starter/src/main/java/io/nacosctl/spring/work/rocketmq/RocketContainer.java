package io.nacosctl.spring.work.rocketmq;

import io.nacosctl.spring.work.Listeners;
import java.util.Collections;
import java.util.List;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer;

/** The container of a {@code @RocketMQMessageListener}. */
final class RocketContainer extends RocketConsumer {
  private final DefaultRocketMQListenerContainer container;

  RocketContainer(DefaultRocketMQListenerContainer container, Listeners listeners) {
    super(listeners);
    this.container = container;
  }

  @Override
  DefaultMQPushConsumer consumer() {
    return container.getConsumer();
  }

  @Override
  void startConsumer() throws MQClientException {
    consumer().start();
  }

  @Override
  void renewConsumer() throws Exception {
    container.afterPropertiesSet();
  }

  @Override
  public List<String> sources() {
    return Collections.singletonList(container.getTopic());
  }

  @Override
  public boolean wanted() {
    return container.isRunning();
  }
}
