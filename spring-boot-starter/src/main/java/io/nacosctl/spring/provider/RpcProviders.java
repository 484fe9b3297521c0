package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.NacosctlProperties;
import io.nacosctl.spring.Work;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.support.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.BeanUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.context.support.AbstractApplicationContext;

/** Ties the registrations of an RPC framework to the application's start and shutdown. */
public final class RpcProviders {
  private final AbstractApplicationContext context;
  private final Registrations registrations;
  private final List<RpcInstance> instances = new CopyOnWriteArrayList<>();
  private final List<Worker> workers = new CopyOnWriteArrayList<>();
  private volatile NacosctlProperties settings;
  private StateEvents events;
  private boolean started;
  private Long leftAt;

  public RpcProviders(ApplicationContext context, Registrations registrations) {
    this.context = (AbstractApplicationContext) context;
    this.registrations = registrations;
  }

  public NacosctlProperties settings() {
    if (settings == null) {
      settings = context.getBean(NacosctlProperties.class);
    }
    return settings;
  }

  /**
   * {@code own} is the instance as the application's settings have it, and {@code withdraw} takes
   * it out of the registry. If it is the process's first, the process follows the intent of {@code
   * intentService}, with {@code intentLabels}. Null if the process is ending.
   */
  public RpcInstance add(
      Companion companion,
      String group,
      String service,
      Instance own,
      String intentService,
      Map<String, String> intentLabels,
      Registration registration,
      Runnable withdraw) {
    String namespace = companion.namespace();
    IntentWatch intent =
        registrations.intent(
            namespace,
            () -> {
              Instance main = new Instance();
              BeanUtils.copyProperties(own, main);
              main.setMetadata(intentLabels);
              String build = Build.id(context, settings(), intentLabels);
              Identity identity = new Identity(namespace, group, intentService, main, build);
              return new IntentWatch(companion.client, identity).start();
            });
    Identity identity = new Identity(namespace, group, service, own, intent.identity.build);
    RpcInstance instance =
        new RpcInstance(this, companion, identity, intent, registration, withdraw);
    synchronized (this) {
      if (leftAt != null) {
        return null;
      }
      registrations.add(identity);
      instances.add(instance);
    }
    return instance;
  }

  /** Work may start only when all beans have started. */
  public void start() {
    // Spring Cloud's registration, where there is one, is the one that the work follows.
    if (!context.containsBean("nacosctlProviderLifecycle")) {
      context.getBeansOfType(Work.class).values().forEach(work -> workers.add(new Worker(work)));
      events = new StateEvents(context);
      events.createListeners();
    }
    synchronized (this) {
      started = true;
      if (instances.isEmpty()) {
        workers.forEach(worker -> worker.want(true));
      }
    }
    instances.forEach(this::followIfStarted);
    if (context.containsBean(ReadinessProbe.INDICATOR)) {
      instances.forEach(instance -> instance.holdReadiness(context));
    }
  }

  synchronized void followIfStarted(RpcInstance instance) {
    if (started && leftAt == null) {
      boolean first = instance == instances.get(0);
      instance.follow(
          registrations, first ? workers : Collections.emptyList(), first ? events : null);
    }
  }

  /** Takes every registration out, and does not wait. */
  public synchronized void leave() {
    if (leftAt == null) {
      leftAt = Threads.now();
      instances.forEach(RpcInstance::leave);
      workers.forEach(worker -> worker.want(false));
    }
  }

  /** After {@link #leave}, from which the time allowed counts. */
  public void awaitCallers(Duration lag) {
    List<ShutdownWait> waits = new ArrayList<>();
    instances.stream()
        .map(instance -> instance.shutdownWait(lag))
        .filter(Objects::nonNull)
        .forEach(waits::add);
    if (!waits.isEmpty()) {
      ShutdownWait.await(waits, timeLeft());
    }
    Threads.await(() -> workers.stream().allMatch(worker -> worker.busy().isEmpty()), timeLeft());
  }

  public void close() {
    instances.forEach(RpcInstance::close);
    workers.forEach(Worker::close);
  }

  private synchronized Duration timeLeft() {
    long used = Threads.now() - leftAt;
    return Duration.ofMillis(Math.max(0, settings().getShutdownTimeout().toMillis() - used));
  }
}
