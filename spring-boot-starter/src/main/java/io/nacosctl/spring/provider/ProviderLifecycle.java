package io.nacosctl.spring.provider;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.cloud.nacos.registry.NacosRegistration;
import com.alibaba.cloud.nacos.registry.NacosServiceRegistry;
import io.nacosctl.spring.NacosctlProperties;
import io.nacosctl.spring.Work;
import io.nacosctl.spring.nacos.Channel;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.protocol.Intent;
import io.nacosctl.spring.support.Threads;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.cloud.client.discovery.event.InstancePreRegisteredEvent;
import org.springframework.cloud.client.discovery.event.InstanceRegisteredEvent;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.support.AbstractApplicationContext;

/** Ties the provider to the application's registration, start and shutdown. */
final class ProviderLifecycle implements DisposableBean {
  private static final Log LOG = LogFactory.getLog(ProviderLifecycle.class);

  private final AbstractApplicationContext context;
  private final Companion companion;
  private final NacosDiscoveryProperties discovery;
  private final NacosctlProperties settings;
  private final Requests requests;
  private final List<Worker> workers = new CopyOnWriteArrayList<>();

  private NacosRegistration registration;
  private Identity identity;
  private IntentWatch intent;
  private Intent startedAs;
  private Presence presence;
  private Provider provider;
  private volatile Channel channel;
  private boolean refreshed;

  ProviderLifecycle(
      AbstractApplicationContext context,
      Companion companion,
      NacosctlProperties settings,
      Requests requests) {
    this.context = context;
    this.companion = companion;
    this.discovery = companion.discovery;
    this.settings = settings;
    this.requests = requests;
  }

  synchronized void beforeRegistering(InstancePreRegisteredEvent event) {
    if (!(event.getRegistration() instanceof NacosRegistration)) {
      return;
    }
    registration = (NacosRegistration) event.getRegistration();
    if (identity == null) {
      identity = new Identity(registration, Build.id(context, settings));
      requests.servedAt(identity.address, () -> tell(Channel::wake));
      intent = new IntentWatch(discovery, identity.labels, () -> tell(Channel::refresh));
      intent.start();
    }
    startedAs = intent.error().isEmpty() ? intent.entry() : null;
    boolean enabled = intent.entry().enabled(discovery.isInstanceEnabled());
    if (enabled != discovery.isInstanceEnabled()) {
      LOG.info(
          "Registering "
              + (enabled ? "online" : "offline")
              + ", as nacosctl has this version as "
              + intent.entry());
      discovery.setInstanceEnabled(enabled);
    }
  }

  synchronized void registered(InstanceRegisteredEvent<?> event) {
    if (event.getConfig() instanceof NacosDiscoveryProperties
        && identity != null
        && presence == null) {
      presence = new Presence(discovery, companion.session(), startedAs);
      follow();
    }
  }

  synchronized void refreshed(ContextRefreshedEvent event) {
    if (event.getApplicationContext() != context || refreshed) {
      return;
    }
    refreshed = true;
    requests.management.findPort();
    context.getBeansOfType(Work.class).values().forEach(work -> workers.add(new Worker(work)));
    if (presence == null) {
      // As in a WAR or a test with no server: there is no state to wait for.
      LOG.info(
          "This application has not registered with Nacos, so its work runs as without nacosctl");
      workers.forEach(worker -> worker.want(true));
    }
    follow();
  }

  /** Work may start only when the instance has registered and all its beans have started. */
  private void follow() {
    if (refreshed && presence != null) {
      StateEvents events = new StateEvents(context);
      events.createListeners();
      provider = new Provider(identity, presence, intent, requests, workers, events);
      channel = companion.follow(discovery.getService(), provider);
    }
  }

  synchronized void closing(ContextClosedEvent event) {
    if (event.getApplicationContext() != context) {
      return;
    }
    if (provider == null) {
      workers.forEach(worker -> worker.want(false));
      Threads.await(
          () -> workers.stream().allMatch(worker -> worker.busy().isEmpty()),
          settings.getShutdownTimeout());
      return;
    }
    provider.leave();
    // Not through the auto-registration, which would also close the client.
    context.getBean(NacosServiceRegistry.class).deregister(registration);
    new ShutdownWait(companion, provider, requests.callers, identity.address)
        .await(settings.getShutdownTimeout());
  }

  @Override
  public synchronized void destroy() {
    workers.forEach(Worker::close);
    if (intent != null) {
      intent.close();
    }
  }

  private void tell(Consumer<Channel> news) {
    if (channel != null) {
      news.accept(channel);
    }
  }
}
