package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Report;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Everything that this process registers. Within a namespace it all follows one intent. */
public final class Registrations {
  /** Half of a report. */
  private static final int MOST_CHARACTERS = 7000;

  private static final int JSON_OF_AN_ENTRY = 50;

  private final List<Identity> all = new ArrayList<>();
  private final Map<String, IntentWatch> intents = new HashMap<>();

  synchronized void add(Identity identity) {
    all.add(identity);
  }

  /** The intent that the namespace's first registration made. */
  IntentWatch intent(String namespace, Supplier<IntentWatch> first) {
    synchronized (intents) {
      return intents.computeIfAbsent(namespace, absent -> first.get());
    }
  }

  /** The first of a namespace names the others, and they name the first. */
  synchronized void describe(Identity self, Report report) {
    if (all.size() == 1) {
      return;
    }
    List<Identity> together = new ArrayList<>();
    Set<Object> notHeld = new LinkedHashSet<>(report.list("not_held"));
    for (Identity each : all) {
      if (each.namespace.equals(self.namespace)) {
        together.add(each);
      } else {
        notHeld.add("its registrations in the namespace " + each.namespace);
      }
    }
    List<Identity> named =
        together.get(0) == self ? together.subList(1, together.size()) : together.subList(0, 1);
    report.with("registrations", entries(named)).with("not_held", notHeld);
  }

  private static List<Map<String, ?>> entries(List<Identity> named) {
    List<Map<String, ?>> entries = new ArrayList<>();
    int characters = 0;
    for (Identity each : named) {
      characters += JSON_OF_AN_ENTRY + (each.group + each.service + each.address).length();
      if (characters > MOST_CHARACTERS) {
        entries.add(Collections.singletonMap("service", Names.MORE));
        break;
      }
      entries.add(each.asEntry());
    }
    return entries;
  }
}
