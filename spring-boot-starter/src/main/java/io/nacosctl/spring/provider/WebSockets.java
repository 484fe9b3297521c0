package io.nacosctl.spring.provider;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.support.Threads;
import java.util.IdentityHashMap;
import java.util.Map;

/** A servlet container's WebSockets, which outlive the requests that opened them. */
final class WebSockets {
  /** The container lists a socket a moment after its handshake has been answered. */
  private static final long LISTED_MS = 1000;

  private static final long COUNT_EVERY_MS = 250;

  private final long standingAfter;
  private volatile Object container;
  private volatile Long lastHandshake;

  private Map<Object, Long> openSince = new IdentityHashMap<>();
  private long countedAt = Threads.now() - COUNT_EVERY_MS;
  private boolean uncounted;

  WebSockets(long standingAfter) {
    this.standingAfter = standingAfter;
  }

  void opened(Object serverContainer) {
    container = serverContainer;
    lastHandshake = Threads.now();
  }

  /** Call this now and then while online too, so that each socket's age is known. */
  synchronized void noteNew(long now) {
    Long last = lastHandshake;
    // Closed ones are let go of once in a while.
    if (last != null && (countedAt - last < LISTED_MS || now - countedAt > standingAfter)) {
      count(now);
    }
  }

  synchronized boolean hasYoung(long now) {
    Long last = lastHandshake;
    if (last == null) {
      return false;
    }
    count(now);
    return now - last < (uncounted ? standingAfter : LISTED_MS)
        || openSince.values().stream().anyMatch(since -> now - since < standingAfter);
  }

  synchronized long standing(long now) {
    count(now);
    return openSince.values().stream().filter(since -> now - since >= standingAfter).count();
  }

  /** Whether some were opened in a container that does not tell which are still open. */
  synchronized boolean areUncounted() {
    return uncounted;
  }

  private void count(long now) {
    if (lastHandshake == null || now - countedAt < COUNT_EVERY_MS) {
      return;
    }
    countedAt = now;
    Object tomcatSessions = Fields.find(container, "sessions");
    uncounted = !(tomcatSessions instanceof Map);
    if (!uncounted) {
      Map<Object, Long> before = openSince;
      openSince = new IdentityHashMap<>();
      for (Object session : ((Map<?, ?>) tomcatSessions).values()) {
        openSince.put(session, before.getOrDefault(session, now));
      }
    }
  }
}
