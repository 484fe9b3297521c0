package io.nacosctl.spring.work.kafka;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Listener;
import io.nacosctl.spring.work.Listeners;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import org.springframework.kafka.core.KafkaOperations;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.TopicPartitionOffset;

/**
 * A Spring Kafka container. Parked, its consumers wait before their first poll, so they are not in
 * the group. A paused consumer would keep its partitions from the other version.
 */
final class KafkaContainer extends Listener {
  /** Nothing tells a waiting consumer that its container was stopped. */
  private static final long LOOK_MILLIS = 250;

  private final MessageListenerContainer container;
  private final Map<MessageListenerContainer, Thread> polling = new ConcurrentHashMap<>();
  private volatile boolean stoppedToDrain;

  KafkaContainer(MessageListenerContainer container, Listeners listeners) {
    super(listeners);
    this.container = container;
  }

  /** Replies to the instance's own requests are not new work. */
  boolean held() {
    return !(container.getContainerProperties().getMessageListener() instanceof KafkaOperations)
        && !excluded(container.getListenerId());
  }

  /** Called on a consumer's own thread, before it polls. */
  synchronized void admit(MessageListenerContainer child) {
    try {
      while (child.isRunning() && !listeners.open()) {
        wait(LOOK_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // which makes every poll fail
      return;
    }
    if (child.isRunning()) {
      polling.put(child, Thread.currentThread());
    }
  }

  void ended(MessageListenerContainer child) {
    polling.remove(child);
  }

  @Override
  public void resume() {
    restart();
    synchronized (this) {
      notifyAll();
    }
  }

  @Override
  public void drain() throws InterruptedException {
    if (anyAdmitted() && container.isRunning()) {
      polling.keySet().forEach(KafkaContainer::stopAfterThisRecord);
      stoppedToDrain = true;
      // The stop without a callback gives up after ten seconds.
      CountDownLatch stopped = new CountDownLatch(1);
      container.stop(stopped::countDown);
      stopped.await();
    }
    restart();
  }

  /** Under the lock, so that no consumer is half-way through {@link #admit}. */
  private synchronized boolean anyAdmitted() {
    polling.values().removeIf(thread -> !thread.isAlive());
    return !polling.isEmpty();
  }

  private void restart() {
    if (stoppedToDrain && !listeners.destroyed()) {
      container.start();
      stoppedToDrain = false;
    }
  }

  /** Not with auto-commit, which would commit the rest of the poll unhandled. */
  private static void stopAfterThisRecord(MessageListenerContainer child) {
    if (!Fields.<Boolean>get(child, "listenerConsumer.autoCommit")) {
      Fields.set(child, "listenerConsumer.stopImmediate", true);
    }
  }

  @Override
  public List<String> sources() {
    ContainerProperties properties = container.getContainerProperties();
    if (properties.getTopics() != null) {
      return Arrays.asList(properties.getTopics());
    }
    if (properties.getTopicPattern() != null) {
      return Collections.singletonList(properties.getTopicPattern().pattern());
    }
    return Arrays.stream(properties.getTopicPartitions())
        .map(TopicPartitionOffset::getTopic)
        .distinct()
        .collect(Collectors.toList());
  }

  @Override
  public boolean wanted() {
    return stoppedToDrain || container.isRunning();
  }

  @Override
  public boolean working() {
    return polling.values().stream().anyMatch(Thread::isAlive);
  }
}
