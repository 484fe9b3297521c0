package io.nacosctl.spring.provider;

import io.nacosctl.spring.Work;
import io.nacosctl.spring.support.FailureLog;
import io.nacosctl.spring.support.Loop;
import io.nacosctl.spring.support.Threads;
import io.nacosctl.spring.work.Allowed;
import io.nacosctl.spring.work.Hold;
import io.nacosctl.spring.work.WorkReport;
import java.util.Collection;
import java.util.Collections;
import java.util.concurrent.ScheduledExecutorService;

/** Brings one Work to the wanted state, on a thread of its own. */
final class Worker {
  private static final long RETRY_MS = 1000;
  private static final long IDLE_MS = 3_600_000;

  private final Work work;
  private final String name;
  private final boolean shared;
  private final ScheduledExecutorService thread = Threads.pool("work", 1);
  private final Loop loop = new Loop(thread, this::step);
  private final FailureLog switching;
  private final FailureLog asking;
  private Allowed wanted = Allowed.NOTHING;

  /** Null while a call is under way, or has failed. */
  private Allowed state = Allowed.NOTHING;

  private String failure;

  Worker(Work work) {
    this.work = work;
    this.name = String.valueOf(work.name());
    this.shared = work.shared();
    switching = new FailureLog("start or stop " + name);
    asking = new FailureLog("tell whether " + name + " is busy");
  }

  void want(boolean running) {
    allow(running ? Allowed.ALL_WORK : Allowed.NOTHING);
  }

  synchronized void allow(Allowed allowed) {
    // A library's work is of both kinds. An application's own is either on or off.
    Allowed onOrOff = allowed.covers(shared) ? Allowed.ALL_WORK : Allowed.NOTHING;
    Allowed goal = work instanceof Hold ? allowed : onOrOff;
    if (goal != wanted) {
      wanted = goal;
      failure = null;
      loop.wake();
    }
  }

  void describe(WorkReport report) {
    synchronized (this) {
      if (wanted != Allowed.NOTHING && state != wanted) {
        report.notStarted(name, failure);
      }
    }
    try {
      if (work instanceof Hold) {
        ((Hold) work).describe(report);
      }
    } catch (RuntimeException | LinkageError e) {
      report.notStarted(name, WorkReport.reason(e));
    }
  }

  /** Empty only if it has stopped, and nothing of it is running. */
  Collection<String> busy() {
    boolean stopped;
    synchronized (this) {
      stopped = wanted == Allowed.NOTHING && state == Allowed.NOTHING;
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
    Allowed goal;
    synchronized (this) {
      if (state == wanted) {
        return IDLE_MS;
      }
      goal = wanted;
      state = null;
    }
    try {
      if (work instanceof Hold) {
        ((Hold) work).allow(goal);
      } else if (goal == Allowed.ALL_WORK) {
        work.start();
      } else {
        work.stop();
      }
    } catch (Exception | Error e) {
      switching.failed(e);
      synchronized (this) {
        failure = goal == wanted ? WorkReport.reason(e) : null;
      }
      return RETRY_MS;
    }
    switching.over();
    synchronized (this) {
      state = goal;
      failure = null;
    }
    return IDLE_MS;
  }
}
