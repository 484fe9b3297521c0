package io.nacosctl.spring.dubbo;

import com.alibaba.nacos.api.naming.listener.EventListener;
import com.alibaba.nacos.api.naming.listener.NamingEvent;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.support.Fields;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.apache.dubbo.registry.RegistryNotifier;
import org.springframework.util.ReflectionUtils;

/** Dubbo's listeners to one Nacos service. A list that they are given is in use on return. */
final class Listeners {
  private static final Method DO_NOTIFY =
      ReflectionUtils.findMethod(RegistryNotifier.class, "doNotify", Object.class);

  private final Set<EventListener> all = new CopyOnWriteArraySet<>();
  private final String group;
  private final String service;

  Listeners(String group, String service) {
    this.group = group;
    this.service = service;
  }

  void add(EventListener listener) {
    all.add(listener);
  }

  void remove(EventListener listener) {
    all.remove(listener);
  }

  boolean isEmpty() {
    return all.isEmpty();
  }

  void give(List<Instance> instances) {
    for (EventListener listener : all) {
      List<Instance> list = new ArrayList<>(instances);
      // At interface level, past the queue that takes one list in 5 s after the first ten.
      Object notifier = Fields.find(listener, "notifier");
      if (notifier instanceof RegistryNotifier) {
        ReflectionUtils.makeAccessible(DO_NOTIFY);
        ReflectionUtils.invokeMethod(DO_NOTIFY, notifier, list);
      } else {
        listener.onEvent(new NamingEvent(service, group, "", list));
      }
    }
  }
}
