package io.nacosctl.spring.dubbo;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.NamingFactory;
import com.alibaba.nacos.api.naming.NamingService;
import com.alibaba.nacos.api.naming.listener.EventListener;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.nacos.Companions;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.support.Threads;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.apache.commons.logging.LogFactory;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.registry.client.ServiceDiscovery;
import org.springframework.util.ReflectionUtils;

/**
 * The Nacos client of one of Dubbo's registries, with the starter between the two. The companion
 * speaks over that client's connection, so Nacos shows one subscriber and it is one that reports.
 */
final class DubboClient implements InvocationHandler {
  private static final String MANAGER = "namingService.nacosConnectionManager";

  final DubboProcess process;
  final Companion companion;

  /** Null at interface level. */
  final ServiceDiscovery discovery;

  /** Dubbo too applies one list at a time. */
  final Executor listThread = Threads.pool("dubbo-lists", 1);

  private final NamingService naming;
  private final Connection connection;
  private final Companions companions;
  private final List<Companion> forMorePorts = new ArrayList<>();
  private final Map<String, Subscription> subscriptions = new ConcurrentHashMap<>();
  private final Map<String, RegisteredService> registered = new ConcurrentHashMap<>();
  private volatile boolean shutDown;
  private boolean closed;

  private DubboClient(
      DubboProcess process,
      Companions companions,
      NamingService naming,
      Properties properties,
      ServiceDiscovery discovery) {
    this.process = process;
    this.naming = naming;
    this.connection = new Connection(naming, properties);
    this.companions = companions;
    this.discovery = discovery;
    this.companion = companions.add(connection);
  }

  static boolean isNacos(Object registry) {
    return registry != null && Fields.has(registry, MANAGER);
  }

  /** Before the registry's first use. */
  static DubboClient install(
      DubboProcess process,
      Companions companions,
      Object registry,
      URL url,
      ServiceDiscovery discovery) {
    Object manager = Fields.get(registry, MANAGER);
    Method build =
        ReflectionUtils.findMethod(manager.getClass(), "buildNacosProperties", URL.class);
    ReflectionUtils.makeAccessible(Objects.requireNonNull(build));
    Properties properties = (Properties) ReflectionUtils.invokeMethod(build, manager, url);
    List<NamingService> own = Fields.get(manager, "namingServiceList");
    DubboClient client = new DubboClient(process, companions, own.get(0), properties, discovery);
    Class<?>[] types = {NamingService.class};
    own.set(0, (NamingService) Proxy.newProxyInstance(types[0].getClassLoader(), types, client));
    return client;
  }

  /** Dubbo's calls all begin with the service and the group. */
  @Override
  @SuppressWarnings("unchecked")
  public Object invoke(Object proxy, Method method, Object[] args) throws Throwable {
    String name = method.getName();
    Object third = args != null && args.length == 3 && args[1] instanceof String ? args[2] : null;
    if (name.equals("subscribe") && third instanceof EventListener) {
      subscription(args).add((EventListener) third);
    } else if (name.equals("unsubscribe") && third instanceof EventListener) {
      subscription(args).remove((EventListener) third);
    } else if (name.equals("registerInstance") && isProvider(args, third)) {
      registered(args).register(Collections.singletonList((Instance) third), false);
    } else if (name.equals("batchRegisterInstance") && isProvider(args, third)) {
      registered(args).register((List<Instance>) third, true);
    } else if (name.equals("deregisterInstance") && isProvider(args, third)) {
      registered(args).deregister();
    } else if (name.equals("shutDown")) {
      shutDown = true;
      if (!companion.isClosing()) { // or the goodbye is still to come
        close();
      }
    } else if (name.equals("equals")) {
      return proxy == args[0];
    } else {
      return pass(method, args);
    }
    return null;
  }

  @SuppressWarnings("unchecked")
  private Object pass(Method method, Object[] args) throws Throwable {
    String name = method.getName();

    try {
      Object result = method.invoke(naming, args);
      if ((name.equals("getAllInstances") || name.equals("selectInstances"))
          && args.length > 1
          && args[1] instanceof String) {
        subscription(args).note((List<Instance>) result);
      }
      return result;
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  /** Dubbo can register its consumers too, which nobody calls. */
  private static boolean isProvider(Object[] args, Object instances) {
    boolean listens =
        instances instanceof List
            || instances instanceof Instance && ((Instance) instances).getPort() > 0;
    return listens && !((String) args[0]).startsWith("consumers:");
  }

  private Subscription subscription(Object[] args) {
    return subscriptions.computeIfAbsent(
        args[1] + "@@" + args[0],
        key -> process.consumers.add(new Subscription(this, (String) args[1], (String) args[0])));
  }

  private RegisteredService registered(Object[] args) {
    return registered.computeIfAbsent(
        args[1] + "@@" + args[0],
        key -> new RegisteredService(this, (String) args[1], (String) args[0]));
  }

  NamingService naming() {
    return naming;
  }

  String host() {
    return connection.host();
  }

  /** A connection holds one report in a service, so each further port reports over another. */
  synchronized Companion companionOfPort(int number) throws NacosException {
    while (number > forMorePorts.size()) {
      Properties properties = connection.properties();
      Connection another =
          new Connection(NamingFactory.createNamingService(properties), properties);
      forMorePorts.add(companions.add(another, Names.newProcessId()));
    }
    return number == 0 ? companion : forMorePorts.get(number - 1);
  }

  synchronized void close() {
    List<Companion> all = new ArrayList<>(forMorePorts);
    all.add(companion);
    all.forEach(Companion::close);
    try {
      if (shutDown && !closed) {
        closed = true;
        for (Companion each : all) {
          each.client.naming().shutDown();
        }
      }
    } catch (NacosException e) {
      LogFactory.getLog(DubboClient.class).warn("Cannot close Dubbo's Nacos client", e);
    }
  }
}
