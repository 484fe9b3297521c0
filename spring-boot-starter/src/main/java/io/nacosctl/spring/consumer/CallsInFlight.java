package io.nacosctl.spring.consumer;

import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Report;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The calls of one moment, by address. */
public final class CallsInFlight {
  private static final int MOST = 100;

  private final long standingAfter;
  private final Map<String, Long> oldest = new TreeMap<>();
  private final Set<String> streams = new TreeSet<>();

  public CallsInFlight(long standingAfter) {
    this.standingAfter = standingAfter;
  }

  public void add(String address, long age, boolean stream) {
    if (stream && age >= standingAfter) {
      streams.add(address);
    } else {
      oldest.merge(address, age, Math::max);
    }
  }

  public void leaveOut(Set<String> addresses) {
    oldest.keySet().removeAll(addresses);
    streams.removeAll(addresses);
  }

  /** Standing streams aside. */
  public boolean isEmpty() {
    return oldest.isEmpty();
  }

  public void describe(Report report) {
    streams.removeAll(oldest.keySet());
    Map<String, Long> ages = new TreeMap<>();
    oldest.forEach((address, age) -> ages.put(address, coarse(age / 1000)));
    ages.values().removeIf(seconds -> seconds == 0);
    report
        .with("busy", capped(oldest.keySet()))
        .with("ages", oldest.size() > MOST ? null : ages)
        .with("streams", capped(streams));
  }

  /** Each change of an age is a write to Nacos. */
  private static long coarse(long seconds) {
    return seconds - seconds % (seconds < 60 ? 10 : 60);
  }

  private static Set<String> capped(Set<String> addresses) {
    return addresses.size() > MOST ? Collections.singleton(Names.MORE) : addresses;
  }
}
