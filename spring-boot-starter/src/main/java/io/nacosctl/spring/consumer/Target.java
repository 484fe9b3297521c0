package io.nacosctl.spring.consumer;

import com.alibaba.nacos.api.naming.pojo.Instance;
import java.util.HashMap;
import java.util.Map;

/** An instance that a call can be sent to. */
final class Target {
  final String address;

  /** The value of the caller header for a call to it. */
  final String header;

  final double weight;
  private final Map<String, String> labels = new HashMap<>();

  Target(String process, Instance instance) {
    this(process, instance.toInetAddr(), instance.getWeight());
    labels.putAll(instance.getMetadata());
    labels.put("nacos.cluster", String.valueOf(instance.getClusterName()));
  }

  Target(String process, String address, double weight) {
    this.address = address;
    this.header = process + " " + address;
    this.weight = weight;
  }

  /** Null if it has no such label. */
  String version() {
    return labels.get("version");
  }

  /**
   * How unlike two instances are to a balancer that routes by label. A label that only one of them
   * has, such as a developer's tag, counts for more than any number of differing values.
   */
  long distanceTo(Target other) {
    long lone = other.labels.keySet().stream().filter(key -> !labels.containsKey(key)).count();
    long differing = 0;
    for (Map.Entry<String, String> label : labels.entrySet()) {
      String theirs = other.labels.get(label.getKey());
      if (theirs == null) {
        lone++;
      } else if (!theirs.equals(label.getValue())) {
        differing++;
      }
    }
    return (lone << 32) + differing;
  }
}
