package io.nacosctl.spring.work.kafka;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.support.Threads;
import io.nacosctl.spring.work.Allowed;
import io.nacosctl.spring.work.Hold;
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
import org.springframework.util.ObjectUtils;

/**
 * A Spring Kafka container. Parked, its consumers wait before their first poll, so they are not in
 * the group. A paused consumer would keep its partitions from the other version.
 */
final class KafkaContainer extends Listener {
  /** Nothing tells a waiting consumer that its container was stopped. */
  private static final long LOOK_MILLIS = 250;

  /** A member may rightly get no partition. One that has met no error for this long has started. */
  private static final long JOIN_MILLIS = 5000;

  private final MessageListenerContainer container;
  private final Map<MessageListenerContainer, Thread> polling = new ConcurrentHashMap<>();
  private volatile boolean stoppedToDrain;
  private volatile boolean groupTried;
  private volatile boolean groupReady;
  private volatile long admittedAt;
  private volatile boolean joined;
  private volatile String failure;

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
    failure = null;
    if (!groupReady && listeners.allowed() != Allowed.NOTHING) {
      groupTried = false;
      follow();
    }
    try {
      while (child.isRunning() && !(open() && groupTried)) {
        wait(LOOK_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // which makes every poll fail
      return;
    }
    if (child.isRunning()) {
      admittedAt = Threads.now();
      polling.put(child, Thread.currentThread());
    }
  }

  /** {@code error} is null for an orderly stop. */
  void ended(MessageListenerContainer child, String error) {
    if (error != null) {
      failure = error;
    }
    polling.remove(child);
  }

  @Override
  public void resume() {
    try {
      restart();
      prepareGroup();
    } finally {
      // Whatever came of it: the consumers try for themselves, as they would without the starter.
      synchronized (this) {
        groupTried = true;
        notifyAll();
      }
    }
  }

  private void prepareGroup() {
    if (!groupReady && container.isRunning()) {
      new KafkaGroup(container).startNoLaterThan(listeners.firstOnline(), sources());
      groupReady = true;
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
    joined = false;
    restart();
    if (listeners.allowed() == Allowed.OWN_WORK) {
      prepareGroup(); // a canary publishes from now on, and may not live to see the last step
    }
    groupReady = false;
    groupTried = false;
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
  public boolean shared() {
    String group = container.getGroupId();
    return group != null && !Hold.isGenerated(group);
  }

  @Override
  public boolean consuming() {
    if (!joined && groupReady && working()) {
      joined =
          Threads.now() - admittedAt > JOIN_MILLIS
              || polling.keySet().stream()
                  .anyMatch(child -> !ObjectUtils.isEmpty(child.getAssignedPartitions()));
    }
    return joined;
  }

  @Override
  public boolean gaveUp() {
    return failure != null && !working();
  }

  @Override
  public String failure() {
    return failure;
  }

  @Override
  public boolean working() {
    return polling.values().stream().anyMatch(Thread::isAlive);
  }
}
