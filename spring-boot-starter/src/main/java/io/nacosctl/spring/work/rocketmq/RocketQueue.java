package io.nacosctl.spring.work.rocketmq;

import io.nacosctl.spring.support.Fields;
import java.util.OptionalLong;
import java.util.SortedMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.stream.Stream;
import org.apache.rocketmq.client.impl.consumer.ProcessQueue;
import org.apache.rocketmq.common.message.MessageQueue;

/**
 * A RocketMQ queue that this consumer owns. Its progress is a single offset, so giving it up takes
 * a clean cut: everything up to the highest message begun is finished, and nothing after it starts.
 */
final class RocketQueue {
  /** A message that keeps failing must not keep the queue. Its next owner tries it again. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final MessageQueue queue;
  private final RocketClient client;
  private ProcessQueue fetched;
  private long highestBegun = -1;
  private int inHand;
  private long lastFinished = System.nanoTime();
  private boolean closing;
  private boolean dropped;
  private long nextOffset;

  RocketQueue(MessageQueue queue, RocketClient client) {
    this.queue = queue;
    this.client = client;
  }

  /** A message beyond the cut waits here, since any result would count as its consumption. */
  synchronized boolean enter(long offset) throws InterruptedException {
    refresh();
    while (closing && offset >= highestBegun && !dropped) {
      wait();
    }
    if (dropped) {
      client.drop(queue);
      return false;
    }
    highestBegun = Math.max(highestBegun, offset);
    inHand++;
    return true;
  }

  synchronized void leave() {
    inHand--;
    lastFinished = System.nanoTime();
  }

  synchronized void close() {
    closing = true;
  }

  synchronized boolean closing() {
    return closing;
  }

  synchronized boolean dropped() {
    return dropped;
  }

  /** Where the next owner begins, once dropped. Negative if this consumer learnt nothing. */
  synchronized long nextOffset() {
    return nextOffset;
  }

  synchronized void dropIfFinished() {
    refresh();
    OptionalLong first = firstUnfinished();
    boolean behindCut = first.isPresent() && first.getAsLong() <= highestBegun;
    if (inHand > 0 || behindCut && System.nanoTime() - lastFinished < PATIENCE_NANOS) {
      return;
    }
    long afterCut = highestBegun < 0 ? -1 : highestBegun + 1;
    nextOffset = first.orElse(Math.max(afterCut, client.offset(queue)));
    client.drop(queue);
    dropped = true;
    notifyAll();
  }

  /** The client starts a queue afresh when an operator resets its offset. */
  private void refresh() {
    ProcessQueue current = client.fetched().get(queue);
    if (current != fetched) {
      fetched = current;
      highestBegun = -1;
    }
  }

  private OptionalLong firstUnfinished() {
    if (fetched == null) {
      return OptionalLong.empty();
    }
    SortedMap<Long, ?> orderly = Fields.get(fetched, "consumingMsgOrderlyTreeMap");
    Lock lock = Fields.<ReadWriteLock>get(fetched, "treeMapLock").readLock();
    lock.lock();
    try {
      return Stream.of(orderly, fetched.getMsgTreeMap())
          .filter(messages -> !messages.isEmpty())
          .mapToLong(SortedMap::firstKey)
          .min();
    } finally {
      lock.unlock();
    }
  }
}
