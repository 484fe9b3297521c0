package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.InstanceStateEvent;
import io.nacosctl.spring.support.Threads;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.GenericApplicationListenerAdapter;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.context.support.AbstractApplicationContext;
import org.springframework.core.ResolvableType;

/**
 * Publishes {@link InstanceStateEvent}. Not through the context, which calls its listeners in turn
 * and stops at the first that throws.
 */
final class StateEvents {
  private static final Log LOG = LogFactory.getLog(StateEvents.class);
  private static final ResolvableType EVENT = ResolvableType.forClass(InstanceStateEvent.class);

  private final AbstractApplicationContext context;
  private final Map<ApplicationListener<?>, Executor> threads = new IdentityHashMap<>();
  private InstanceStateEvent last;

  StateEvents(AbstractApplicationContext context) {
    this.context = context;
  }

  /** A lazy listener joins the context's list only once it has been created. */
  void createListeners() {
    context
        .getBeanProvider(ResolvableType.forClassWithGenerics(ApplicationListener.class, EVENT))
        .forEach(created -> {});
  }

  void publish(String address, boolean online, List<Instance> instances) {
    Map<String, Instance> byId = new TreeMap<>();
    instances.forEach(instance -> byId.put(instance.toInetAddr(), instance));
    boolean changed = last == null || last.isOnline() != online;
    if (!changed && byId.equals(last.getInstances())) {
      return;
    }
    InstanceStateEvent event = new InstanceStateEvent(context, address, online, changed, byId);
    last = event;
    for (ApplicationListener<?> listener :
        context.getApplicationListeners().toArray(new ApplicationListener<?>[0])) {
      if (new GenericApplicationListenerAdapter(listener).supportsEventType(EVENT)) {
        threads
            .computeIfAbsent(listener, first -> Threads.pool("event", 1))
            .execute(() -> deliver(event, listener));
      }
    }
  }

  private static void deliver(InstanceStateEvent event, ApplicationListener<?> listener) {
    // The multicaster knows how to pass over a lambda that was meant for another type of event.
    SimpleApplicationEventMulticaster one = new SimpleApplicationEventMulticaster();
    one.addApplicationListener(listener);
    try {
      one.multicastEvent(event);
    } catch (RuntimeException | Error e) {
      LOG.error("A listener failed on the event: " + event, e);
    }
  }
}
