package io.nacosctl.spring.work;

import io.nacosctl.spring.protocol.Report;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.springframework.core.NestedExceptionUtils;

/** Collects what nacosctl must know before it trusts that work has moved to another version. */
public final class WorkReport {
  private static final int MOST = 20;
  private static final int LONGEST = 100;

  private final Set<String> starting = new TreeSet<>();
  private final Set<String> failed = new TreeSet<>();
  private final Set<String> notHeld = new TreeSet<>();

  /** Work that is wanted and is not running. {@code failure} is null unless its last try failed. */
  public void notStarted(String name, String failure) {
    if (failure == null) {
      starting.add(name);
    } else {
      failed.add(name + ": " + failure);
    }
  }

  /** Work that "drained" does not cover. */
  public void notHeld(String name) {
    notHeld.add(name);
  }

  public boolean isStarting() {
    return !starting.isEmpty();
  }

  public void addTo(Report report) {
    report
        .with("starting", cut(starting))
        .with("failed", cut(failed))
        .with("not_held", cut(notHeld));
  }

  public static String reason(Throwable failure) {
    Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
    return cause.getMessage() == null ? cause.getClass().getSimpleName() : cause.getMessage();
  }

  private static List<String> cut(Collection<String> texts) {
    return texts.stream()
        .limit(MOST)
        .map(text -> text.substring(0, Math.min(text.length(), LONGEST)))
        .collect(Collectors.toList());
  }
}
