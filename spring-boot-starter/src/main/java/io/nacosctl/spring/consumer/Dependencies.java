package io.nacosctl.spring.consumer;

import io.nacosctl.spring.nacos.Companion;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The services that this process calls, by name. */
final class Dependencies {
  private final Supplier<Companion> companion;
  private final Map<String, Dependency> byName = new ConcurrentHashMap<>();

  Dependencies(Supplier<Companion> companion) {
    this.companion = companion;
  }

  Dependency get(String service) {
    Dependency known = byName.get(service);
    if (known != null) {
      return known;
    }
    Companion resolved = companion.get(); // may create beans, so not under the map's lock
    return byName.computeIfAbsent(service, name -> new Dependency(resolved, name));
  }
}
