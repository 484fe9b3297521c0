package io.nacosctl.spring.dubbo;

import com.alibaba.nacos.api.naming.pojo.Instance;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.common.url.component.ServiceAddressURL;
import org.apache.dubbo.registry.client.InstanceAddressURL;
import org.apache.dubbo.registry.client.ServiceInstance;

/** What a Nacos instance and the URLs that Dubbo makes of it have in common. */
final class ProviderKey {
  private ProviderKey() {}

  static String ofApplication(String name, Instance instance) {
    return application(name, instance.getIp(), instance.getPort(), instance.getMetadata());
  }

  static String ofInterface(Instance instance) {
    return anInterface(instance.getIp(), instance.getPort(), instance.getMetadata()::get);
  }

  /** Null if the URL did not come from a registry. */
  static String of(URL url) {
    if (url instanceof InstanceAddressURL) {
      ServiceInstance instance = ((InstanceAddressURL) url).getInstance();
      return application(
          instance.getServiceName(),
          instance.getHost(),
          instance.getPort(),
          instance.getMetadata());
    }
    if (url instanceof ServiceAddressURL) {
      // The URL's own getters prefer the consumer's settings.
      return anInterface(url.getHost(), url.getPort(), url.getUrlParam()::getParameter);
    }
    return null;
  }

  /** For a second protocol Dubbo changes the port, and keeps the list of all ports. */
  private static String application(
      String name, String host, int port, Map<String, String> labels) {
    return name + " " + host + " " + labels.getOrDefault("dubbo.endpoints", String.valueOf(port));
  }

  private static String anInterface(String host, int port, Function<String, String> labels) {
    return Stream.of("interface", "version", "group")
        .map(name -> Objects.toString(labels.apply(name), ""))
        .collect(Collectors.joining(":", host + " " + port + " ", ""));
  }
}
