package io.nacosctl.spring.provider;

import io.nacosctl.spring.Work;
import io.nacosctl.spring.support.FailureLog;
import io.nacosctl.spring.support.Loop;
import io.nacosctl.spring.support.Threads;
import java.util.Collection;
import java.util.Collections;
import java.util.concurrent.ScheduledExecutorService;

/** Brings one Work to the wanted state, on a thread of its own. */
final class Worker {
  private static final long RETRY_MS = 1000;
  private static final long IDLE_MS = 3_600_000;

  private enum State {
    STOPPED,
    STARTED,
    /** A call is under way, or has failed. */
    UNKNOWN
  }

  private final Work work;
  private final String name;
  private final ScheduledExecutorService thread = Threads.pool("work", 1);
  private final Loop loop = new Loop(thread, this::step);
  private final FailureLog switching;
  private final FailureLog asking;
  private State wanted = State.STOPPED;
  private State state = State.STOPPED;

  Worker(Work work) {
    this.work = work;
    this.name = String.valueOf(work.name());
    switching = new FailureLog("start or stop " + name);
    asking = new FailureLog("tell whether " + name + " is busy");
  }

  synchronized void want(boolean running) {
    State goal = running ? State.STARTED : State.STOPPED;
    if (goal != wanted) {
      wanted = goal;
      loop.wake();
    }
  }

  /** Empty only if it has stopped, and nothing of it is running. */
  Collection<String> busy() {
    boolean stopped;
    synchronized (this) {
      stopped = wanted == State.STOPPED && state == State.STOPPED;
    }
    try {
      Collection<String> busy = work.busy();
      asking.over();
      if (stopped || !busy.isEmpty()) {
        return Collections.unmodifiableCollection(busy);
      }
    } catch (RuntimeException | LinkageError e) {
      asking.failed(e);
    }
    return Collections.singleton(name);
  }

  void close() {
    loop.stop();
    thread.shutdownNow();
  }

  private long step() {
    State goal;
    synchronized (this) {
      if (state == wanted) {
        return IDLE_MS;
      }
      goal = wanted;
      state = State.UNKNOWN;
    }
    try {
      if (goal == State.STARTED) {
        work.start();
      } else {
        work.stop();
      }
    } catch (Exception | Error e) {
      switching.failed(e);
      return RETRY_MS;
    }
    switching.over();
    synchronized (this) {
      state = goal;
    }
    return IDLE_MS;
  }
}
