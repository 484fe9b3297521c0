package io.nacosctl.spring.nacos;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.NamingService;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.support.Threads;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** One unbroken connection to Nacos. When it breaks, the server forgets what it registered. */
public final class Session {
  private static final long REFILL_MS = 30_000;

  public final NamingService naming;

  /** Whether it follows a lost one. */
  public final boolean rejoined;

  /** The client's gRPC half; null for a 1.x client. */
  final Object grpc;

  final Object connection;
  private final long since = Threads.now();

  Session(NamingService naming, Object grpc, Object connection, boolean rejoined) {
    this.naming = naming;
    this.grpc = grpc;
    this.connection = connection;
    this.rejoined = rejoined;
  }

  public long age() {
    return Threads.now() - since;
  }

  /** A restarted Nacos lists nothing until the providers have found it again. */
  public boolean mayBeRefilling() {
    return rejoined && age() < REFILL_MS;
  }

  public boolean isGrpc() {
    return grpc != null;
  }

  /** The enabled instances, from the server: the client's cache can fall back to an older list. */
  public List<Instance> query(String service, String group) throws NacosException {
    return enabled(naming.getAllInstances(service, group, false));
  }

  /** The very object that the client will register after a reconnect, or null if none. */
  public Instance registration(String service, String group) {
    Object all = Fields.find(grpc, "redoService.registeredInstances");
    Object redo = all instanceof Map ? ((Map<?, ?>) all).get(group + "@@" + service) : null;
    Object instance = Fields.find(redo, "data");
    boolean leaving = Boolean.TRUE.equals(Fields.find(redo, "unregistering"));
    return instance instanceof Instance && !leaving ? (Instance) instance : null;
  }

  /** Nacos 2.0 sends disabled instances in its first reply. */
  static List<Instance> enabled(List<Instance> instances) {
    return instances.stream().filter(Instance::isEnabled).collect(Collectors.toList());
  }

  /** Only r-nacos gives an instance this id. */
  public static boolean isFromRnacos(Instance instance) {
    return (instance.getIp() + "#" + instance.getPort()).equals(instance.getInstanceId());
  }
}
