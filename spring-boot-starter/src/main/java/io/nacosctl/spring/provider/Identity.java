package io.nacosctl.spring.provider;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.cloud.nacos.registry.NacosRegistration;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.protocol.Report;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.util.StringUtils;

/** This instance as it registers, by which nacosctl finds it even where Nacos hides it. */
final class Identity {
  private static final int LONGEST_LABEL = 100;

  final String address;

  /** Null if unknown. */
  final String build;

  final boolean startsOffline;
  final Map<String, String> labels = new TreeMap<>();
  private final Map<String, String> shortLabels = new TreeMap<>();
  private final String ip;
  private final int port;
  private final String cluster;

  Identity(NacosRegistration registration, String build) {
    NacosDiscoveryProperties discovery = registration.getNacosDiscoveryProperties();
    this.ip = registration.getHost();
    this.port = registration.getPort();
    this.startsOffline = !discovery.isInstanceEnabled();
    this.address = ip + ":" + port;
    this.cluster =
        StringUtils.hasText(discovery.getClusterName()) ? discovery.getClusterName() : "DEFAULT";
    this.build = build;
    labels.putAll(registration.getMetadata());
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
    instance.setMetadata(new TreeMap<>(labels));
    return instance;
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
