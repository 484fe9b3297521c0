package io.nacosctl.spring.dubbo;

import io.nacosctl.spring.nacos.Companions;
import io.nacosctl.spring.provider.RpcProviders;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.config.spring.util.DubboBeanUtils;
import org.apache.dubbo.registry.client.ServiceDiscovery;
import org.apache.dubbo.rpc.model.ApplicationModel;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;

/** The Dubbo side of one Spring context. A post-processor, so that it is there before any call. */
final class DubboProcess implements BeanFactoryPostProcessor, DisposableBean {
  private static final Log LOG = LogFactory.getLog(DubboProcess.class);

  /** A stock consumer applies a push within 5 s. */
  private static final Duration STOCK_LAG = Duration.ofSeconds(8);

  final RpcProviders providers;
  final Consumers consumers;
  final Exports exports = new Exports();
  private final Environment environment;
  private final Companions companions;
  private final Map<Object, DubboClient> clients = new HashMap<>();
  private final Set<ServiceDiscovery> discoveries = new CopyOnWriteArraySet<>();
  private ApplicationModel application;

  DubboProcess(ApplicationContext context, Companions companions, RpcProviders providers) {
    this.environment = context.getEnvironment();
    this.companions = companions;
    this.providers = providers;
    this.consumers = new Consumers();
  }

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    application = DubboBeanUtils.getApplicationModel(beans);
    if (application != null) {
      Extensions.attach(application, this);
    }
  }

  /** {@code owner} is a Nacos registry of Dubbo's; {@code discovery} is null at interface level. */
  synchronized void join(Object owner, URL url, ServiceDiscovery discovery) {
    if (clients.containsKey(owner)) {
      return;
    }
    clients.put(owner, null);
    try {
      clients.put(owner, DubboClient.install(this, companions, owner, url, discovery));
      if (discovery != null) {
        discoveries.add(discovery);
      }
    } catch (RuntimeException | LinkageError e) {
      LOG.warn("nacosctl cannot follow Dubbo's registry, so Dubbo runs as without it", e);
    }
  }

  /** Null if Dubbo registers only interfaces. It adds an export here before it registers that. */
  String registeredApplication() {
    boolean registers =
        discoveries.stream().anyMatch(each -> !each.getLocalMetadata().getServices().isEmpty());
    return registers ? application.getApplicationName() : null;
  }

  boolean startsEnabled() {
    Boolean own = providers.settings().getDubbo().getInstanceEnabled();
    String springCloud = "spring.cloud.nacos.discovery.instance-enabled";
    return own != null ? own : environment.getProperty(springCloud, Boolean.class, true);
  }

  void started() {
    providers.start();
    if (application != null
        && environment.getProperty("spring.main.register-shutdown-hook", Boolean.class, true)) {
      ShutdownHook.replace(application);
    }
  }

  void leave() {
    providers.leave();
  }

  void awaitCallers() {
    providers.awaitCallers(STOCK_LAG);
  }

  @Override
  public synchronized void destroy() {
    providers.close();
    clients.values().stream().filter(Objects::nonNull).forEach(DubboClient::close);
  }
}
