package io.nacosctl.spring.work.rocketmq;

import io.nacosctl.spring.work.Listener;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListener;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.consumer.listener.MessageListenerOrderly;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.common.message.MessageQueue;

/** Stands between a RocketMQ consumer and the application's listener. */
abstract class RocketGate {
  final RocketClient client;
  final AtomicInteger inHand = new AtomicInteger();

  /** Set while a thread handles messages that the consumer fetched itself. */
  private final ThreadLocal<Boolean> fetched = new ThreadLocal<>();

  RocketGate(RocketClient client) {
    this.client = client;
    client.aroundFetchedMessages(() -> fetched.set(true), fetched::remove);
  }

  /** Installs a gate in a consumer that has not started. */
  static RocketGate before(DefaultMQPushConsumer consumer, Listener listener) {
    RocketClient client = new RocketClient(consumer);
    RocketGate gate =
        client.sharesOutQueues()
            ? new RocketHandover(consumer, client, listener)
            : new RocketPause(client);
    MessageListener own = consumer.getMessageListener();
    if (own instanceof MessageListenerOrderly) {
      consumer.registerMessageListener(gate.orderly((MessageListenerOrderly) own));
    } else {
      consumer.registerMessageListener(gate.concurrent((MessageListenerConcurrently) own));
    }
    return gate;
  }

  abstract void open();

  abstract void close() throws InterruptedException;

  /**
   * Waits for the turn of the messages up to {@code lastOffset}, and counts them as in hand.
   *
   * @return what to call when they are handled; null once the client has dropped their queue
   */
  abstract Runnable enter(MessageQueue queue, long lastOffset) throws InterruptedException;

  final boolean working() {
    return inHand.get() > 0;
  }

  private MessageListenerOrderly orderly(MessageListenerOrderly own) {
    return (messages, context) ->
        pass(
            context.getMessageQueue(),
            messages,
            () -> own.consumeMessage(messages, context),
            ConsumeOrderlyStatus.SUCCESS);
  }

  private MessageListenerConcurrently concurrent(MessageListenerConcurrently own) {
    return (messages, context) ->
        pass(
            context.getMessageQueue(),
            messages,
            () -> own.consumeMessage(messages, context),
            ConsumeConcurrentlyStatus.RECONSUME_LATER);
  }

  /** {@code ignored} is a result that has no effect on a dropped queue. */
  private <S> S pass(MessageQueue queue, List<MessageExt> messages, Supplier<S> handle, S ignored) {
    if (fetched.get() == null) {
      // An operator's "resend". The broker picks any member, and no offset is involved.
      inHand.incrementAndGet();
      try {
        return handle.get();
      } finally {
        inHand.decrementAndGet();
      }
    }
    Runnable leave;
    try {
      leave = enter(queue, messages.get(messages.size() - 1).getQueueOffset());
    } catch (InterruptedException e) {
      client.drop(queue);
      Thread.currentThread().interrupt();
      return ignored;
    }
    if (leave == null) {
      return ignored;
    }
    try {
      return handle.get();
    } finally {
      leave.run();
    }
  }
}
