package io.nacosctl.spring.work.rocketmq;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Hold;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.store.ReadOffsetType;
import org.apache.rocketmq.client.hook.ConsumeMessageContext;
import org.apache.rocketmq.client.hook.ConsumeMessageHook;
import org.apache.rocketmq.client.impl.MQClientAPIImpl;
import org.apache.rocketmq.client.impl.consumer.DefaultMQPushConsumerImpl;
import org.apache.rocketmq.client.impl.consumer.ProcessQueue;
import org.apache.rocketmq.client.impl.factory.MQClientInstance;
import org.apache.rocketmq.common.MixAll;
import org.apache.rocketmq.common.message.MessageQueue;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The insides of a RocketMQ consumer. Reflection covers signatures that differ between versions.
 */
final class RocketClient {
  private static final long TIMEOUT_MILLIS = 3000;

  private final DefaultMQPushConsumer consumer;
  private final DefaultMQPushConsumerImpl impl;

  RocketClient(DefaultMQPushConsumer consumer) {
    this.consumer = consumer;
    impl = Fields.get(consumer, "defaultMQPushConsumerImpl");
  }

  /** Whether the group's members divide the queues among themselves. */
  boolean sharesOutQueues() {
    return !Fields.has(consumer, "clientRebalance")
        || Fields.<Boolean>get(consumer, "clientRebalance");
  }

  /** Both run on the listener's thread, and neither for a message that the broker hands in. */
  void aroundFetchedMessages(Runnable before, Runnable after) {
    impl.registerConsumeMessageHook(
        new ConsumeMessageHook() {
          @Override
          public String hookName() {
            return "nacosctl";
          }

          @Override
          public void consumeMessageBefore(ConsumeMessageContext context) {
            before.run();
          }

          @Override
          public void consumeMessageAfter(ConsumeMessageContext context) {
            after.run();
          }
        });
  }

  boolean orderly() {
    return impl.isConsumeOrderly();
  }

  /** The messages fetched and not yet finished, by queue. */
  Map<MessageQueue, ProcessQueue> fetched() {
    return impl.getRebalanceImpl().getProcessQueueTable();
  }

  long offset(MessageQueue queue) {
    return impl.getOffsetStore().readOffset(queue, ReadOffsetType.READ_FROM_MEMORY);
  }

  /** From now on the client fetches nothing from the queue, and records nothing about it. */
  void drop(MessageQueue queue) {
    ProcessQueue messages = fetched().get(queue);
    if (messages != null) {
      messages.setDropped(true);
    }
    impl.getOffsetStore().removeOffset(queue);
  }

  void handOver(MessageQueue queue, long nextOffset) {
    try {
      if (nextOffset >= 0) {
        impl.getOffsetStore().updateConsumeOffsetToBroker(queue, nextOffset, false);
      }
    } catch (Exception e) {
      Hold.log.warn("Cannot store the offset of " + queue + ": its last messages will repeat", e);
    }
    unlock(Collections.singleton(queue), instance().getClientId());
  }

  /** Returns those that no other member holds. A broker that cannot say stops no consumption. */
  Set<MessageQueue> lock(Collection<MessageQueue> queues) {
    Set<MessageQueue> free = new HashSet<>();
    for (Set<MessageQueue> ofBroker : byBroker(queues)) {
      try {
        free.addAll(ask("lockBatchMQ", ofBroker, instance().getClientId()));
      } catch (RuntimeException e) {
        Hold.log.debug("Cannot lock " + ofBroker, e);
        free.addAll(ofBroker);
      }
    }
    return free;
  }

  void unlock(Collection<MessageQueue> queues, String holder) {
    for (Set<MessageQueue> ofBroker : byBroker(queues)) {
      try {
        ask("unlockBatchMQ", ofBroker, holder, /* one way */ false);
      } catch (RuntimeException e) {
        Hold.log.debug("Cannot unlock " + ofBroker + "; the locks expire in a minute", e);
      }
    }
  }

  void join() {
    betweenHeartbeats(
        () -> {
          instance().registerConsumer(consumer.getConsumerGroup(), impl);
          ReflectionUtils.invokeMethod(
              ClassUtils.getMethod(MQClientInstance.class, "sendHeartbeatToAllBrokerWithLock"),
              instance());
        });
    rebalance();
  }

  void leave() {
    betweenHeartbeats(() -> instance().unregisterConsumer(consumer.getConsumerGroup()));
  }

  void rebalance() {
    instance().rebalanceImmediately();
  }

  /** A heartbeat on its way would undo a departure, and makes the client skip another. */
  private void betweenHeartbeats(Runnable action) {
    Lock heartbeat = Fields.get(instance(), "lockHeartbeat");
    heartbeat.lock();
    try {
      action.run();
    } finally {
      heartbeat.unlock();
    }
  }

  @SuppressWarnings("unchecked")
  private Set<MessageQueue> ask(
      String call, Set<MessageQueue> queues, String holder, Object... more) {
    Method method = ClassUtils.getMethod(MQClientAPIImpl.class, call, (Class<?>[]) null);
    Object request = BeanUtils.instantiateClass(method.getParameterTypes()[1]);
    Fields.set(request, "consumerGroup", consumer.getConsumerGroup());
    Fields.set(request, "clientId", holder);
    Fields.set(request, "mqSet", queues);
    String broker = queues.iterator().next().getBrokerName();
    String address =
        instance().findBrokerAddressInSubscribe(broker, MixAll.MASTER_ID, true).getBrokerAddr();
    Object[] arguments =
        Stream.concat(Stream.of(address, request, TIMEOUT_MILLIS), Stream.of(more)).toArray();
    return (Set<MessageQueue>)
        ReflectionUtils.invokeMethod(method, instance().getMQClientAPIImpl(), arguments);
  }

  private static Collection<Set<MessageQueue>> byBroker(Collection<MessageQueue> queues) {
    return queues.stream()
        .collect(Collectors.groupingBy(MessageQueue::getBrokerName, Collectors.toSet()))
        .values();
  }

  private MQClientInstance instance() {
    return impl.getmQClientFactory();
  }
}
