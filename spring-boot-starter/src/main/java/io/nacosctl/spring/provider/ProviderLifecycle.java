package io.nacosctl.spring.provider;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.cloud.nacos.NacosServiceManager;
import com.alibaba.cloud.nacos.registry.NacosRegistration;
import com.alibaba.cloud.nacos.registry.NacosServiceRegistry;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.NacosctlProperties;
import io.nacosctl.spring.Work;
import io.nacosctl.spring.nacos.Channel;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.support.FailureLog;
import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.support.Threads;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.cloud.client.discovery.event.InstancePreRegisteredEvent;
import org.springframework.cloud.client.discovery.event.InstanceRegisteredEvent;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.support.AbstractApplicationContext;

/**
 * Ties the provider to the application's registration, start and shutdown. Each Feign client and
 * balancer has a child context whose events arrive here too, and those must never wait for the
 * lock.
 */
final class ProviderLifecycle implements DisposableBean {
  private static final Log LOG = LogFactory.getLog(ProviderLifecycle.class);

  private final AbstractApplicationContext context;
  private final Companion companion;
  private final NacosDiscoveryProperties discovery;
  private final NacosctlProperties settings;
  private final Requests requests;
  private final Registrations registrations;
  private final List<Worker> workers = new CopyOnWriteArrayList<>();
  private final ScheduledExecutorService later = Threads.pool("register", 1);
  private final FailureLog registering = new FailureLog("register this instance");
  private final AtomicBoolean closing = new AtomicBoolean();

  private volatile NacosRegistration registration;
  private volatile Identity identity;
  private volatile IntentWatch intent;
  private volatile CallerNames callerNames;
  private Registrar registrar;
  private Presence presence;
  private volatile Provider provider;
  private volatile Channel channel;
  private volatile Readiness readiness;
  private boolean refreshed;

  ProviderLifecycle(
      AbstractApplicationContext context,
      Companion companion,
      NacosctlProperties settings,
      Requests requests) {
    this.context = context;
    this.companion = companion;
    this.discovery = context.getBean(NacosDiscoveryProperties.class);
    this.settings = settings;
    this.requests = requests;
    this.registrations = context.getBean(Registrations.class);
  }

  synchronized void beforeRegistering(InstancePreRegisteredEvent event) {
    if (!(event.getRegistration() instanceof NacosRegistration)) {
      return;
    }
    registration = (NacosRegistration) event.getRegistration();
    if (identity == null) {
      identity = identify();
      registrations.add(identity);
      callerNames = new CallerNames(companion, identity.names(), requests.callers);
      requests.servedAt(identity.address, this::newCaller);
      intent =
          registrations.intent(
              identity.namespace, () -> new IntentWatch(companion.client, identity).start());
      intent.onChange(() -> tell(Channel::refresh));
      NacosServiceManager manager = context.getBean(NacosServiceManager.class);
      registrar = new Registrar(companion, discovery, manager, identity, intent);
    }
    if (!registrar.prepare()) {
      registerLater();
    }
  }

  private Identity identify() {
    Instance own = new Instance();
    own.setIp(registration.getHost());
    own.setPort(registration.getPort());
    own.setMetadata(registration.getMetadata());
    own.setClusterName(discovery.getClusterName());
    own.setWeight(discovery.getWeight());
    own.setEnabled(discovery.isInstanceEnabled());
    own.setEphemeral(discovery.isEphemeral());
    String build = Build.id(context, settings, registration.getMetadata());
    return new Identity(
        companion.namespace(), discovery.getGroup(), discovery.getService(), own, build);
  }

  private void newCaller() {
    callerNames.lookUp();
    tell(Channel::wake);
  }

  synchronized void registered(InstanceRegisteredEvent<?> event) {
    if (event.getConfig() instanceof NacosDiscoveryProperties && registrar != null) {
      registrar.finish();
      follow();
    }
  }

  private void registerLater() {
    later.schedule(this::registerNow, KeptSwitch.FORGOTTEN_AFTER.toMillis(), TimeUnit.MILLISECONDS);
  }

  private synchronized void registerNow() {
    if (presence != null || closing.get()) {
      return;
    }
    try {
      if (registrar.prepare() && !closing.get()) {
        context.getBean(NacosServiceRegistry.class).register(registration);
      }
    } catch (RuntimeException e) {
      registering.failed(e); // the client itself tries again
    } finally {
      registrar.finish();
    }
    if (registrar.hasRegistered()) {
      follow();
    } else {
      registerLater();
    }
  }

  void refreshed(ContextRefreshedEvent event) {
    if (event.getApplicationContext() == context) {
      findWork();
    }
  }

  private synchronized void findWork() {
    if (refreshed) {
      return;
    }
    refreshed = true;
    requests.management.findPort();
    context.getBeansOfType(Work.class).values().forEach(work -> workers.add(new Worker(work)));
    if (registrar == null) {
      // As in a WAR or a test with no server: there is no state to wait for.
      LOG.info(
          "This application has not registered with Nacos, so its work runs as without nacosctl");
      workers.forEach(worker -> worker.want(true));
    }
    follow();
    // Asked here, since before Boot 2.3 ReadinessProbe cannot be loaded.
    if (registrar != null && context.containsBean(ReadinessProbe.INDICATOR)) {
      holdReadiness();
    }
  }

  /** One that has no provider by now is to be offline, and is waiting to register so. */
  private void holdReadiness() {
    readiness = new Readiness(companion, identity, settings.getReadinessTimeout());
    if (!readiness.isReady() && ReadinessProbe.hold(context, readiness)) {
      readiness.watch(() -> provider == null || provider.isOffline());
    }
  }

  /** Work may start only when the instance has registered and all its beans have started. */
  private void follow() {
    if (registrar == null || !registrar.hasRegistered() || provider != null || closing.get()) {
      return;
    }
    if (presence == null) {
      presence = registrar.presence();
    }
    if (refreshed) {
      StateEvents events = new StateEvents(context);
      events.createListeners();
      provider = new Provider(identity, registrations, presence, intent, requests, workers, events);
      if (registrar.presumesOnline()) {
        provider.presumeOnline();
      }
      channel = companion.follow(identity.group, identity.service, provider);
    }
  }

  void closing(ContextClosedEvent event) {
    if (event.getApplicationContext() != context || closing.getAndSet(true)) {
      return;
    }
    if (provider == null) {
      workers.forEach(worker -> worker.want(false));
      Threads.await(
          () -> workers.stream().allMatch(worker -> worker.busy().isEmpty()),
          settings.getShutdownTimeout());
      return;
    }
    // Not through the auto-registration, which would also close the client.
    NacosServiceRegistry registry = context.getBean(NacosServiceRegistry.class);
    provider.leave();
    ConsumersHolding consumers =
        new ConsumersHolding(companion, identity, requests.callers::hasSaidGoodbye);
    consumers.watchAfter(() -> provider.deregister(() -> registry.deregister(registration)));
    ShutdownWait wait =
        new ShutdownWait(
            provider,
            requests.callers,
            consumers,
            waitsForAllCallers(),
            ShutdownWait.SPRING_CLOUD_LAG);
    ShutdownWait.await(Collections.singletonList(wait), settings.getShutdownTimeout());
    consumers.close();
    // Some releases sleep this long for each context that closes, one per Feign client among them.
    Fields.trySet(discovery, "gracefulShutdownWaitTime", 0);
  }

  /** A gateway's callers do not find it through Nacos, so leaving Nacos never stops them. */
  private boolean waitsForAllCallers() {
    Boolean chosen = settings.getWaitForAllCallers();
    return chosen != null
        ? chosen
        : !context.containsBean("routePredicateHandlerMapping")
            && !context.containsBean("proxyExchangeHandlerFunction");
  }

  @Override
  public void destroy() {
    closing.set(true);
    later.shutdownNow();
    if (callerNames != null) {
      callerNames.close();
    }
    if (readiness != null) {
      readiness.close();
    }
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
