package io.nacosctl.spring.consumer;

import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The ramps of instances that have just gone online. Times are monotonic milliseconds. */
public final class WarmUp {
  private static final Pattern SIGNAL =
      Pattern.compile("([0-9]{1,16}) ([1-9][0-9]{0,9}) ([0-9]{1,10})((?: [^ ]++)++)");

  /** Above 0, so that instances which are all cold still share the calls. */
  private static final double LEAST = 0.01;

  /** After that, the switch that a signal announced is not coming. */
  private static final long SWITCH_DUE_MS = 60_000;

  private static final int MOST_SIGNALS = 1000;

  private final Map<String, Ramp> ramps = new HashMap<>();
  private final Set<String> taken = new LinkedHashSet<>();
  private Set<String> listed = Collections.emptySet();
  private volatile long lastSignal;

  /** Spares each call the lock while nothing is cold. */
  private volatile boolean mayBeCold;

  /** A signal comes with every push for as long as Nacos keeps it. True the first time. */
  public synchronized boolean signalled(String text, long now) {
    Matcher signal = SIGNAL.matcher(text);
    if (!signal.matches() || !taken.add(text)) {
      return false;
    }
    if (taken.size() > MOST_SIGNALS) {
      taken.remove(taken.iterator().next());
    }
    for (String address : signal.group(4).substring(1).split(" ")) {
      Ramp ramp = new Ramp(Long.parseLong(signal.group(2)), now - Long.parseLong(signal.group(3)));
      ramp.announced = listed.contains(address) ? null : now;
      Ramp known = ramps.put(address, ramp);
      // A signal is never read before it is posted, so the earlier beginning is the truer one.
      if (known != null && known.announced == null) {
        ramp.began = Math.min(ramp.began, known.began);
      }
    }
    mayBeCold = true;
    lastSignal = Math.max(lastSignal, Long.parseLong(signal.group(1)));
    return true;
  }

  /** A ramp begins when its instance enters the list, and is dropped when it leaves. */
  public synchronized void listed(Set<String> addresses, long now) {
    listed = addresses;
    ramps.entrySet().removeIf(each -> !each.getValue().follow(listed.contains(each.getKey()), now));
    mayBeCold = !ramps.isEmpty();
  }

  /** By address, what the weight of each listed instance that is still cold is multiplied by. */
  public Map<String, Double> factors(long now) {
    if (!mayBeCold) {
      return Collections.emptyMap();
    }
    Map<String, Double> factors = new HashMap<>();
    synchronized (this) {
      ramps.forEach(
          (address, ramp) -> {
            if (ramp.announced == null && now - ramp.began < ramp.length) {
              factors.put(address, Math.max((double) (now - ramp.began) / ramp.length, LEAST));
            }
          });
      mayBeCold = !factors.isEmpty();
    }
    return factors;
  }

  public long lastSignal() {
    return lastSignal;
  }

  private static final class Ramp {
    final long length;
    long began;

    /** Null once the instance is in the list. */
    Long announced;

    Ramp(long length, long began) {
      this.length = length;
      this.began = began;
    }

    /** False if it is to be dropped. */
    boolean follow(boolean isListed, long now) {
      if (announced == null) {
        return isListed;
      }
      long waited = now - announced;
      if (isListed) {
        began += waited;
        announced = null;
      }
      return waited <= SWITCH_DUE_MS;
    }
  }
}
