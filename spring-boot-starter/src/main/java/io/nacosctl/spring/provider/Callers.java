package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Names;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Predicate;

/** Who has called lately, and who has not let go. Times are milliseconds on one clock. */
final class Callers {
  private static final int MOST = 500;
  private static final long REMEMBERED_MS = 600_000;
  private static final long CALLING_MS = 4000;
  private static final long LONGEST_CALLING_MS = 60_000;
  private static final long OWN_REPORT_MS = 1000;
  private static final long ONLINE = Long.MAX_VALUE;

  /** By header or IP as it arrives, so that a call allocates nothing. */
  private final Map<String, Caller> byKey = new ConcurrentHashMap<>();

  private volatile long offlineSince = ONLINE;

  /** Whether a caller header names this address, and so was not passed on by a proxy. */
  static boolean isFor(String address, String header) {
    int id = Names.PROCESS_ID_LENGTH;
    if (header == null
        || header.length() != id + 1 + address.length()
        || header.charAt(id) != ' ') {
      return false;
    }
    for (int i = 0; i < id; i++) {
      char digit = header.charAt(i);
      if ((digit < '0' || digit > '9') && (digit < 'a' || digit > 'f')) {
        return false;
      }
    }
    return header.endsWith(address);
  }

  /** Notes a call. {@code key} is a caller header that {@link #isFor} this instance, or an IP. */
  Caller called(String key, boolean header, long now) {
    Caller caller = byKey.get(key);
    if (caller == null) {
      caller = add(key, header, now);
    }
    caller.called(now);
    return caller;
  }

  private synchronized Caller add(String key, boolean header, long now) {
    if (byKey.size() >= MOST && !byKey.containsKey(key)) {
      return byKey.computeIfAbsent(Names.MORE, more -> new Caller(more, false, now));
    }
    String name = header ? key.substring(0, Names.PROCESS_ID_LENGTH) : key;
    return byKey.computeIfAbsent(key, absent -> new Caller(name, header, now));
  }

  void goodbye(String process) {
    byKey.values().removeIf(caller -> caller.reports && caller.name.equals(process));
  }

  void wentOffline(long now) {
    byKey.values().forEach(caller -> caller.longestGap = 0);
    offlineSince = now;
  }

  void wentOnline() {
    offlineSince = ONLINE;
  }

  SortedSet<String> recent(long now) {
    byKey.values().removeIf(caller -> now - caller.last > REMEMBERED_MS);
    return names(caller -> true);
  }

  SortedSet<String> calling(long now) {
    return names(caller -> caller.isCalling(now));
  }

  private SortedSet<String> names(Predicate<Caller> wanted) {
    SortedSet<String> names = new TreeSet<>();
    byKey.values().stream().filter(wanted).forEach(caller -> names.add(caller.name));
    return names;
  }

  final class Caller {
    private final String name;
    private final boolean reports;
    private volatile long last;
    private volatile long longestGap;
    private volatile boolean known;

    private Caller(String name, boolean reports, long now) {
      this.name = name;
      this.reports = reports;
      this.last = now;
    }

    /** True the first time only. */
    boolean isNews() {
      if (known) {
        return false;
      }
      known = true;
      return true;
    }

    /** One that cannot report may call again as soon as a long call has been answered. */
    void answered(LongSupplier clock) {
      long now = reports ? Long.MIN_VALUE : clock.getAsLong();
      if (now > last) {
        last = now;
      }
    }

    private void called(long now) {
      long previous = last;
      if (now > previous) {
        last = now;
        if (previous >= offlineSince) {
          longestGap = Math.max(longestGap, now - previous);
        }
      }
    }

    private boolean isCalling(long now) {
      long since = offlineSince;
      if (since == ONLINE || reports && last - since < OWN_REPORT_MS) {
        return false;
      }
      return now - last < Math.min(Math.max(CALLING_MS, 2 * longestGap), LONGEST_CALLING_MS);
    }
  }
}
