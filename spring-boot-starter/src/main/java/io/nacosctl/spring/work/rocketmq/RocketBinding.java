package io.nacosctl.spring.work.rocketmq;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Listeners;
import java.util.Collections;
import java.util.List;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.context.Lifecycle;

/** An endpoint of Spring Cloud Alibaba's RocketMQ binder. */
final class RocketBinding extends RocketConsumer {
  static final String TYPE =
      "com.alibaba.cloud.stream.binder.rocketmq.integration.inbound.RocketMQInboundChannelAdapter";
  private static final String SETTINGS = "extendedConsumerProperties";

  private final Object endpoint;

  RocketBinding(Object endpoint, Listeners listeners) {
    super(listeners);
    this.endpoint = endpoint;
  }

  /** Whether it must be held. A broadcast is every instance's own. */
  boolean takesSharedMessages() {
    Object settings = Fields.get(endpoint, SETTINGS + ".extension");
    return Fields.<Boolean>get(settings, "enabled")
        && !"BROADCASTING".equalsIgnoreCase(Fields.get(settings, "messageModel"))
        && !excluded(Fields.get(settings, "group"));
  }

  /** The binder does not start an endpoint that says it is running. */
  void park() {
    if (Fields.<Boolean>get(endpoint, SETTINGS + ".autoStartup")) {
      Fields.set(endpoint, "running", true);
    }
  }

  /** The application has started it itself, so there was no moment to put a gate in. */
  @Override
  public boolean escaped() {
    return Fields.<Boolean>get(endpoint, "active") && !hasGate();
  }

  @Override
  DefaultMQPushConsumer consumer() {
    return Fields.get(endpoint, "pushConsumer");
  }

  @Override
  void startConsumer() {
    Fields.set(endpoint, "running", false);
    ((Lifecycle) endpoint).start();
  }

  @Override
  void renewConsumer() throws Exception {
    Fields.set(endpoint, "active", false);
    park();
    ((InitializingBean) endpoint).afterPropertiesSet();
  }

  @Override
  public List<String> sources() {
    return Collections.singletonList(Fields.get(endpoint, "topic"));
  }

  @Override
  public boolean wanted() {
    return Fields.<Boolean>get(endpoint, "running") && !escaped();
  }

  /** The application may start it at any time. */
  @Override
  public boolean hasEnded() {
    return false;
  }
}
