package io.nacosctl.spring.work.rocketmq;

import io.nacosctl.spring.work.Listener;
import io.nacosctl.spring.work.Listeners;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.common.UtilAll;
import org.apache.rocketmq.common.consumer.ConsumeFromWhere;
import org.springframework.util.Assert;

/**
 * A RocketMQ consumer. It first starts when the instance is online, and is never shut down, because
 * it could not start again. Parked, it is out of its group.
 */
abstract class RocketConsumer extends Listener {
  private volatile RocketGate gate;

  RocketConsumer(Listeners listeners) {
    super(listeners);
  }

  abstract DefaultMQPushConsumer consumer();

  abstract void startConsumer() throws MQClientException;

  /** Makes a new consumer for the next try. */
  abstract void renewConsumer() throws Exception;

  @Override
  public final void resume() throws Exception {
    if (wanted() && gate == null) {
      start();
    } else if (wanted()) {
      gate.open();
    }
  }

  private void start() throws Exception {
    DefaultMQPushConsumer consumer = consumer();
    Assert.state(
        consumer != null && consumer.getMessageListener() != null,
        "its consumer has not been made yet");
    if (consumer.getConsumeFromWhere() == ConsumeFromWhere.CONSUME_FROM_LAST_OFFSET) {
      // Else a new group would pass over what its version published as a canary.
      consumer.setConsumeFromWhere(ConsumeFromWhere.CONSUME_FROM_TIMESTAMP);
      consumer.setConsumeTimestamp(
          UtilAll.timeMillisToHumanString3(listeners.firstOnline() - 1000));
    }
    gate = RocketGate.before(consumer, this);
    try {
      startConsumer();
    } catch (MQClientException | RuntimeException e) { // unchecked: the name server is away
      consumer.shutdown();
      gate = null;
      renewConsumer();
      throw e;
    }
  }

  @Override
  public final void drain() throws InterruptedException {
    if (wanted() && gate != null) {
      gate.close();
    }
  }

  @Override
  public final boolean working() {
    RocketGate current = gate;
    return current != null && current.working();
  }

  final boolean hasGate() {
    return gate != null;
  }
}
