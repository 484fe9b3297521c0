package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Names;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Who has called lately, and who has not let go. Times are milliseconds on one clock. */
final class Callers {
  private static final int MOST = 500;
  private static final long REMEMBERED_MS = 600_000;
  private static final long CALLING_MS = 4000;
  private static final long LONGEST_CALLING_MS = 60_000;
  private static final long OWN_REPORT_MS = 1000;
  private static final int MOST_DESCRIBED = 50;
  private static final int LONGEST_NAME = 60;
  private static final long QUIET_STEP_S = 5;
  private static final long QUIET_ENOUGH_S = 60;
  private static final Pattern PROCESS = Pattern.compile("[0-9a-f]{12}");
  private static final long ONLINE = Long.MAX_VALUE;

  /** By header or IP as it arrives, so that a call allocates nothing. */
  private final Map<String, Caller> byKey = new ConcurrentHashMap<>();

  /** The latest only, since a service outlives many consumers. */
  private final Set<String> goodbyes = new LinkedHashSet<>();

  private volatile long offlineSince = ONLINE;

  static boolean isProcess(String caller) {
    return PROCESS.matcher(caller).matches();
  }

  static boolean isAddress(String caller) {
    return caller.contains(".") || caller.contains(":") || caller.equals(Names.MORE);
  }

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
    byKey.values().removeIf(caller -> caller.reports && caller.id.equals(process));
    synchronized (goodbyes) {
      if (goodbyes.add(process) && goodbyes.size() > MOST) {
        goodbyes.remove(goodbyes.iterator().next());
      }
    }
  }

  boolean hasSaidGoodbye(String process) {
    synchronized (goodbyes) {
      return goodbyes.contains(process);
    }
  }

  boolean hasUnnamed() {
    return byKey.values().stream().anyMatch(caller -> caller.reports && caller.name == null);
  }

  /** {@code name} is null if unknown. */
  void named(String process, String name) {
    if (name != null) {
      String cut = name.substring(0, Math.min(name.length(), LONGEST_NAME));
      withId(process).forEach(caller -> caller.name = cut);
    }
  }

  /** For people. Anything but a process id is its own name. */
  String name(String id) {
    return withId(id).map(Caller::shownName).findAny().orElse(id);
  }

  private Stream<Caller> withId(String id) {
    return byKey.values().stream().filter(caller -> caller.reports && caller.id.equals(id));
  }

  /** Of the calling processes. */
  Map<String, String> names() {
    Map<String, String> names = new TreeMap<>();
    described().filter(each -> each.reports).forEach(each -> names.put(each.id, each.shownName()));
    return names;
  }

  /**
   * Whole seconds since each caller's last call, and never more than that. Each change is a write
   * to Nacos, so the figures move only when a switch has begun, or in the first minute offline.
   */
  Map<String, Long> quiet(long now, boolean newMark) {
    Map<String, Long> quiet = new TreeMap<>();
    described()
        .forEach(
            caller -> {
              long seconds = caller.quiet(now, newMark);
              if (seconds > 0) {
                quiet.put(caller.id, seconds);
              }
            });
    return quiet;
  }

  /** A report has no room for more. Processes come first, since they are named nowhere else. */
  private Stream<Caller> described() {
    return byKey.values().stream()
        .sorted(
            Comparator.comparing((Caller caller) -> !caller.reports)
                .thenComparing(caller -> caller.id))
        .limit(MOST_DESCRIBED);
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
    return ids(caller -> true);
  }

  /** The recent callers, but for processes that have been quiet for a whole lag. */
  SortedSet<String> mayHoldAList(long now, long lag) {
    return ids(caller -> now - caller.last < (caller.reports ? lag : REMEMBERED_MS));
  }

  SortedSet<String> calling(long now) {
    return ids(caller -> caller.isCalling(now));
  }

  private SortedSet<String> ids(Predicate<Caller> wanted) {
    SortedSet<String> ids = new TreeSet<>();
    byKey.values().stream().filter(wanted).forEach(caller -> ids.add(caller.id));
    return ids;
  }

  final class Caller {
    private final String id;
    private final boolean reports;
    private volatile long last;
    private volatile long longestGap;
    private volatile boolean known;
    private volatile String ip;
    private volatile String name;
    private long quietAfter;
    private long quietSeconds;

    private Caller(String id, boolean reports, long now) {
      this.id = id;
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

    void seenAt(String peer) {
      ip = peer;
    }

    private String shownName() {
      return name != null ? name : ip != null ? ip : id;
    }

    private long quiet(long now, boolean newMark) {
      long lastCall = last;
      if (lastCall != quietAfter) {
        quietAfter = lastCall;
        quietSeconds = 0;
      }
      long seconds = (now - lastCall) / 1000;
      if (newMark) {
        quietSeconds = seconds;
      } else if (offlineSince != ONLINE && quietSeconds < QUIET_ENOUGH_S) {
        quietSeconds = Math.max(quietSeconds, seconds - seconds % QUIET_STEP_S);
      }
      return quietSeconds;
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
