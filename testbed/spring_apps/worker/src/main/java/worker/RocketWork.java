package worker;

import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.common.consumer.ConsumeFromWhere;
import org.apache.rocketmq.spring.annotation.ConsumeMode;
import org.apache.rocketmq.spring.annotation.MessageModel;
import org.apache.rocketmq.spring.annotation.RocketMQMessageListener;
import org.apache.rocketmq.spring.core.RocketMQListener;
import org.apache.rocketmq.spring.core.RocketMQPushConsumerLifecycleListener;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

abstract class RocketWork
    implements RocketMQListener<String>, RocketMQPushConsumerLifecycleListener {
  private final String kind;
  @Autowired private Journal journal;

  RocketWork(String kind) {
    this.kind = kind;
  }

  /** Else a new group skips what was sent before its first member joined. */
  @Override
  public void prepareStart(DefaultMQPushConsumer consumer) {
    consumer.setConsumeFromWhere(ConsumeFromWhere.CONSUME_FROM_FIRST_OFFSET);
  }

  @Override
  public void onMessage(String id) {
    journal.handle(kind, id);
  }

  @Component
  @Profile("rocketmq")
  @RocketMQMessageListener(
      topic = "${worker.name}-rocketmq",
      consumerGroup = "${worker.name}-rocketmq")
  public static class Concurrent extends RocketWork {
    Concurrent() {
      super("rocketmq");
    }
  }

  @Component
  @Profile("rocketmq-orderly")
  @RocketMQMessageListener(
      topic = "${worker.name}-rocketmq-orderly",
      consumerGroup = "${worker.name}-rocketmq-orderly",
      consumeMode = ConsumeMode.ORDERLY)
  public static class Orderly extends RocketWork {
    Orderly() {
      super("rocketmq-orderly");
    }
  }

  @Component
  @Profile("rocketmq-broadcast")
  @RocketMQMessageListener(
      topic = "${worker.name}-rocketmq-broadcast",
      consumerGroup = "${worker.name}-rocketmq-broadcast",
      messageModel = MessageModel.BROADCASTING)
  public static class Broadcast extends RocketWork {
    Broadcast() {
      super("rocketmq-broadcast");
    }
  }
}
