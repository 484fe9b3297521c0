package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.Threads;
import java.util.concurrent.atomic.LongAdder;

/** How a canary's requests have ended, for the gates of a stepped release. */
final class Outcomes {
  /** Each change is a write to Nacos. */
  private static final long REFRESH_MS = 500;

  private final LongAdder calls = new LongAdder();
  private final LongAdder errors = new LongAdder();
  private long shownCalls;
  private long shownErrors;
  private long nextRefresh = Long.MIN_VALUE;

  void add(boolean failed) {
    calls.increment();
    if (failed) {
      errors.increment();
    }
  }

  void describe(Report report) {
    if (Threads.now() >= nextRefresh) {
      nextRefresh = Threads.now() + REFRESH_MS;
      shownErrors = errors.sum(); // first, so that there are never more errors than calls
      shownCalls = calls.sum();
    }
    report.with("calls", shownCalls).with("errors", shownErrors);
  }
}
