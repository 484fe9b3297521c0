package io.nacosctl.spring.work.redis;

import io.nacosctl.spring.work.Hold;
import io.nacosctl.spring.work.WorkReport;
import java.util.Collection;
import java.util.Collections;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.data.redis.connection.stream.StreamReadOptions;
import org.springframework.util.CollectionUtils;

/** One subscription's thread. It reads, handles what it got, and only then reads again. */
final class RedisReader {
  private static final String POLL_LOOP = "org.springframework.data.redis.stream.StreamPollTask";

  /** A held read comes back empty after this long, so that the application can cancel it. */
  private static final long HELD_MILLIS = 250;

  final String name;
  private final boolean shared;
  private final Hold streams;
  private final Thread thread = Thread.currentThread();
  private volatile boolean inHand;
  private volatile boolean started;
  private volatile String failure;

  RedisReader(String name, boolean shared, Hold streams) {
    this.name = name;
    this.shared = shared;
    this.streams = streams;
  }

  Object read(MethodInvocation call) throws Throwable {
    if (!admit()) {
      return Collections.emptyList();
    }
    Object[] arguments = call.getArguments();
    if (!started && arguments[1] instanceof StreamReadOptions) {
      // A release waits for this answer, which shows that the stream and the group exist.
      arguments[1] = withoutBlocking((StreamReadOptions) arguments[1]);
    }
    Object records = null;
    try {
      records = call.proceed();
      started = open();
      failure = null;
      return records;
    } catch (RuntimeException e) {
      failure = started ? null : WorkReport.reason(e);
      throw e;
    } finally {
      inHand = !CollectionUtils.isEmpty((Collection<?>) records);
    }
  }

  private synchronized boolean admit() {
    inHand = false;
    try {
      if (!open()) {
        wait(HELD_MILLIS);
      }
    } catch (InterruptedException e) {
      thread.interrupt();
      return false;
    }
    inHand = open();
    return inHand;
  }

  synchronized void follow() {
    started &= open();
    notifyAll();
  }

  boolean working() {
    return inHand && isSubscribed();
  }

  boolean hasFailed() {
    return failure != null;
  }

  /** Nothing tells of a subscription's end, and its thread may live on in a pool. */
  boolean isSubscribed() {
    return RedisStreams.isIn(thread, POLL_LOOP);
  }

  void describe(WorkReport report) {
    if (open() && !started && (hasFailed() || isSubscribed())) {
      report.notStarted(name, failure);
    }
  }

  private boolean open() {
    return streams.allowed().covers(shared);
  }

  private static StreamReadOptions withoutBlocking(StreamReadOptions own) {
    StreamReadOptions options =
        own.isNoack() ? StreamReadOptions.empty().noack() : StreamReadOptions.empty();
    return own.getCount() == null ? options : options.count(own.getCount());
  }
}
