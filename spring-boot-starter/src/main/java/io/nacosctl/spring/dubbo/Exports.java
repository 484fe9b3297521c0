package io.nacosctl.spring.dubbo;

import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.provider.RpcInstance;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.apache.dubbo.common.URL;

/** The registrations through which a call can have found this process. */
final class Exports {
  private final List<RpcInstance> applications = new CopyOnWriteArrayList<>();
  private final Map<String, List<RpcInstance>> interfaces = new ConcurrentHashMap<>();

  static String key(URL url) {
    return key(url.getServiceInterface(), url.getVersion(), url.getGroup(), url.getPort());
  }

  /** {@code ofInterface} is null for the application's own registration. */
  void add(Instance ofInterface, RpcInstance followed) {
    if (ofInterface == null) {
      applications.add(followed);
      return;
    }
    Map<String, String> labels = ofInterface.getMetadata();
    String key =
        key(
            labels.get("interface"),
            labels.get("version"),
            labels.get("group"),
            ofInterface.getPort());
    interfaces.computeIfAbsent(key, absent -> new CopyOnWriteArrayList<>()).add(followed);
  }

  /**
   * The call is in flight for the application and for its interface. Its caller is noted only where
   * it reports, or nacosctl would miss its report at the other level.
   */
  List<RpcInstance.Call> begin(
      String key, String attachment, Supplier<String> peer, boolean stream) {
    List<RpcInstance> ofInterface = interfaces.getOrDefault(key, Collections.emptyList());
    String header = CallerAttachment.header(attachment);
    List<RpcInstance> level =
        CallerAttachment.isByInterface(attachment) ? ofInterface : applications;
    RpcInstance named = null;
    for (RpcInstance each : level) {
      named = each.isNamedBy(header) ? each : named;
    }
    List<RpcInstance.Call> calls = new ArrayList<>(2);
    for (List<RpcInstance> instances : Arrays.asList(applications, ofInterface)) {
      for (RpcInstance each : instances) {
        calls.add(
            each.begin(
                each == named ? header : null,
                named == null || each == named ? peer : null,
                stream));
      }
    }
    return calls;
  }

  private static String key(String name, String version, String group, int port) {
    return name
        + ":"
        + Objects.toString(version, "")
        + ":"
        + Objects.toString(group, "")
        + ":"
        + port;
  }
}
