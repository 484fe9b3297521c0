package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.Threads;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;

/** How requests have ended while the service has a canary, for the gates of a stepped release. */
final class Outcomes {
  enum Kind {
    ANSWERED,
    /** An exception handler answered, with a status below 500. */
    HANDLED,
    FAILED
  }

  /** Each change is a write to Nacos. */
  private static final long REFRESH_MS = 500;

  /** Ten to a decade. */
  private static final long[] UPPER_BOUNDS_MS = {
    1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 63, 80, 100, 130, 160, 200, 250, 320, 400,
    500, 630, 800, 1000, 1300, 1600, 2000, 2500, 3200, 4000, 5000, 6300, 8000, 10_000, 13_000,
    16_000, 20_000, 25_000, 32_000, 40_000, 50_000, 63_000, 80_000, 100_000
  };

  private final LongAdder calls = new LongAdder();
  private final LongAdder errors = new LongAdder();
  private final LongAdder handled = new LongAdder();
  private final AtomicLongArray durations = new AtomicLongArray(UPPER_BOUNDS_MS.length);
  private long shownCalls;
  private long shownErrors;
  private long shownHandled;
  private Map<String, Long> shownMillis;
  private long nextRefresh = Long.MIN_VALUE;

  void add(Kind kind) {
    calls.increment();
    if (kind != Kind.ANSWERED) {
      (kind == Kind.FAILED ? errors : handled).increment();
    }
  }

  void took(long millis) {
    int found = Arrays.binarySearch(UPPER_BOUNDS_MS, millis);
    durations.incrementAndGet(Math.min(found < 0 ? -found - 1 : found, durations.length() - 1));
  }

  void describe(Report report) {
    if (Threads.now() >= nextRefresh) {
      nextRefresh = Threads.now() + REFRESH_MS;
      shownErrors = errors.sum();
      shownHandled = handled.sum();
      shownCalls = calls.sum(); // after those, so that there are never more of them than calls
      shownMillis = new LinkedHashMap<>();
      for (int i = 0; i < durations.length(); i++) {
        if (durations.get(i) > 0) {
          shownMillis.put(String.valueOf(UPPER_BOUNDS_MS[i]), durations.get(i));
        }
      }
    }
    report
        .with("calls", shownCalls)
        .with("errors", shownErrors)
        .with("handled", shownHandled)
        .with("millis", shownMillis);
  }
}
