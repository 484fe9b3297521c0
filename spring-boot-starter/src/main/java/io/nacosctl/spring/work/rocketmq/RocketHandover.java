package io.nacosctl.spring.work.rocketmq;

import io.nacosctl.spring.work.Listener;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.rocketmq.client.consumer.AllocateMessageQueueStrategy;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.common.message.MessageQueue;

/**
 * Passes queues between the members of a RocketMQ group with no message handled twice. Left alone,
 * a newcomer starts at the stored offset while the old owner is still working beyond it. Here an
 * owner holds the broker's lock on a queue until it has finished and stored its offset.
 */
final class RocketHandover extends RocketGate implements AllocateMessageQueueStrategy {
  private static final long STEP_MILLIS = 150;

  private final AllocateMessageQueueStrategy strategy;
  private final Listener listener;
  private final Map<MessageQueue, RocketQueue> owned = new ConcurrentHashMap<>();
  private final Map<String, List<String>> membersByTopic = new HashMap<>();
  private boolean open = true;
  private boolean stepDue;

  RocketHandover(DefaultMQPushConsumer consumer, RocketClient client, Listener listener) {
    super(client);
    this.listener = listener;
    strategy = consumer.getAllocateMessageQueueStrategy();
    consumer.setAllocateMessageQueueStrategy(this);
  }

  /** The client calls this for each topic at each change of the group, and every 20 s. */
  @Override
  public synchronized List<MessageQueue> allocate(
      String group, String me, List<MessageQueue> queues, List<String> members) {
    if (queues.isEmpty()) {
      return Collections.emptyList();
    }
    String topic = queues.get(0).getTopic();
    forgetUnowned();
    freeLocksOfTheDeparted(topic, queues, members);
    List<MessageQueue> share = new ArrayList<>();
    if (open) {
      share.addAll(strategy.allocate(group, me, queues, members));
    }
    Set<MessageQueue> toLock = new HashSet<>(share);
    owned.forEach(
        (queue, state) -> {
          if (queue.getTopic().equals(topic) && toLock.add(queue)) {
            state.close();
          }
        });
    Set<MessageQueue> locked = client.lock(toLock);
    for (MessageQueue queue : share) {
      // With no other member, another's lock is left over from a crash.
      if (locked.contains(queue) || members.size() == 1) {
        owned.putIfAbsent(queue, new RocketQueue(queue, client));
      }
    }
    if (!owned.keySet().containsAll(share) || anyClosing()) {
      stepSoon();
    }
    return toLock.stream().filter(this::consuming).collect(Collectors.toList());
  }

  @Override
  Runnable enter(MessageQueue queue, long lastOffset) throws InterruptedException {
    RocketQueue state = owned.get(queue);
    if (state == null) {
      client.drop(queue);
      return null;
    }
    if (!state.enter(lastOffset)) {
      return null;
    }
    inHand.incrementAndGet();
    return () -> {
      inHand.decrementAndGet();
      state.leave();
    };
  }

  @Override
  void open() {
    synchronized (this) {
      if (open) {
        return;
      }
      open = true;
      forgetUnowned();
    }
    client.join();
  }

  /** Leaves the group last: the others take a departed member's queues at once. */
  @Override
  void close() throws InterruptedException {
    synchronized (this) {
      open = false;
      owned.values().forEach(RocketQueue::close);
    }
    while (release()) {
      Thread.sleep(STEP_MILLIS);
    }
    client.leave();
  }

  /** Takes each closing queue one step on, and returns whether any is left. */
  private synchronized boolean release() {
    owned.forEach(
        (queue, state) -> {
          if (state.dropped()) {
            // A step after the drop, because a pull that was on its way stores an older offset.
            client.handOver(queue, state.nextOffset());
            owned.remove(queue);
          } else if (state.closing()) {
            state.dropIfFinished();
          }
        });
    return anyClosing();
  }

  private void stepSoon() {
    if (!stepDue) {
      stepDue = true;
      listener.thread.schedule(this::step, STEP_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  private synchronized void step() {
    stepDue = false;
    if (listener.wanted() && release()) {
      stepSoon();
    }
    client.rebalance();
  }

  /** The client would store their offsets once more, over the new owner's. */
  private void forgetUnowned() {
    for (MessageQueue queue : client.fetched().keySet()) {
      if (!consuming(queue)) {
        client.drop(queue);
        client.fetched().remove(queue);
      }
    }
  }

  /** Else the queues of a member that crashed would lie idle until its locks expire. */
  private void freeLocksOfTheDeparted(
      String topic, List<MessageQueue> queues, List<String> members) {
    List<String> before = membersByTopic.put(topic, new ArrayList<>(members));
    // An orderly consumer's locks also keep the order, against a member that is only cut off.
    if (before != null && !client.orderly()) {
      before.removeAll(members);
      before.forEach(member -> client.unlock(queues, member));
    }
  }

  private boolean consuming(MessageQueue queue) {
    RocketQueue state = owned.get(queue);
    return state != null && !state.dropped();
  }

  private boolean anyClosing() {
    return owned.values().stream().anyMatch(RocketQueue::closing);
  }

  @Override
  public String getName() {
    return strategy.getName();
  }
}
