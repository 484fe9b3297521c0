package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.exception.NacosException;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.nacos.Session;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.Threads;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.logging.LogFactory;

/** Takes each calling process's name from its report, which is gone once it has been killed. */
final class CallerNames {
  /** A consumer reports from its first call on, and Nacos shows that half a second later. */
  private static final long SHOWN_MS = 1500;

  private static final int TRIES = 5;

  private final Companion companion;
  private final Names names;
  private final Callers callers;
  private final ScheduledExecutorService thread = Threads.pool("names", 1);
  private final AtomicInteger triesLeft = new AtomicInteger();
  private volatile boolean closed;

  CallerNames(Companion companion, Names names, Callers callers) {
    this.companion = companion;
    this.names = names;
    this.callers = callers;
  }

  /** Null if the report does not say. */
  static String in(Report report) {
    if (report == null || report.text("app").isEmpty()) {
      return null;
    }
    String host = report.text("host");
    return host.isEmpty() ? report.text("app") : report.text("app") + " at " + host;
  }

  void lookUp() {
    if (triesLeft.getAndSet(TRIES) == 0) {
      thread.schedule(this::read, SHOWN_MS, TimeUnit.MILLISECONDS);
    }
  }

  void close() {
    closed = true;
  }

  private void read() {
    try {
      Session session = !closed && callers.hasUnnamed() ? companion.session() : null;
      if (session != null && session.isGrpc()) {

        ConsumerReports.read(session, names)
            .forEach((process, report) -> callers.named(process, in(report)));
      }
    } catch (NacosException | RuntimeException e) {
      LogFactory.getLog(CallerNames.class).debug("Cannot read the consumers' names", e);
    }
    if (triesLeft.decrementAndGet() > 0) {
      thread.schedule(this::read, SHOWN_MS, TimeUnit.MILLISECONDS);
    }
  }
}
