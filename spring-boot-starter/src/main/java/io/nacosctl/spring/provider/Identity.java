package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Report;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.util.StringUtils;

/** This instance as it registers, by which nacosctl finds it even where Nacos hides it. */
final class Identity {
  private static final int LONGEST_LABEL = 100;

  final String namespace;
  final String group;
  final String service;
  final String address;

  /** Null if unknown. */
  final String build;

  final boolean startsOffline;
  final boolean ephemeral;
  final Map<String, String> labels = new TreeMap<>();
  private final Map<String, String> shortLabels = new TreeMap<>();
  private final String ip;
  private final int port;
  private final String cluster;
  private final double weight;

  /** {@code own} is the instance as the application's own settings have it. */
  Identity(String namespace, String group, String service, Instance own, String build) {
    this.namespace = namespace;
    this.group = group;
    this.service = service;
    this.ip = own.getIp();
    this.port = own.getPort();
    this.startsOffline = !own.isEnabled();
    this.ephemeral = own.isEphemeral();
    this.weight = own.getWeight();
    this.address = ip + ":" + port;
    this.cluster = StringUtils.hasText(own.getClusterName()) ? own.getClusterName() : "DEFAULT";
    this.build = build;
    labels.putAll(own.getMetadata());
    labels.forEach(
        (key, value) -> {
          if (value != null && key.length() + value.length() <= LONGEST_LABEL) {
            shortLabels.put(key, value);
          }
        });
  }

  Instance toInstance() {
    Instance instance = new Instance();
    instance.setIp(ip);
    instance.setPort(port);
    instance.setClusterName(cluster);
    instance.setWeight(weight);
    instance.setMetadata(new TreeMap<>(labels));
    return instance;
  }

  Names names() {
    return new Names(group, service);
  }

  /** As the reports of the process's other registrations name it. */
  Map<String, Object> asEntry() {
    Map<String, Object> entry = new TreeMap<>();
    entry.put("group", group);
    entry.put("service", service);
    entry.put("ip", ip);
    entry.put("port", port);
    return entry;
  }

  void describe(Report report) {
    report
        .with("ip", ip)
        .with("port", port)
        .with("cluster", cluster)
        .with("labels", shortLabels)
        .with("build", build)
        .with("starts_offline", startsOffline);
  }
}
