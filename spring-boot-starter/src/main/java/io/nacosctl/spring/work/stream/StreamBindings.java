package io.nacosctl.spring.work.stream;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Allowed;
import io.nacosctl.spring.work.Hold;
import io.nacosctl.spring.work.Listeners;
import io.nacosctl.spring.work.WorkReport;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.stream.binder.AbstractMessageChannelBinder;
import org.springframework.cloud.stream.binder.Binder;
import org.springframework.cloud.stream.binder.Binding;
import org.springframework.cloud.stream.binder.DefaultBinderFactory;
import org.springframework.cloud.stream.binding.BindingService;
import org.springframework.cloud.stream.config.BindingProperties;
import org.springframework.cloud.stream.config.ConsumerEndpointCustomizer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.integration.core.MessageProducer;
import org.springframework.util.StringUtils;

/**
 * Passes each consumer of Spring Cloud Stream to the listeners of its broker. A binding with no
 * group, such as Spring Cloud Bus's, is a broadcast and is left alone.
 */
public final class StreamBindings extends Hold implements DefaultBinderFactory.Listener {
  private final ObjectProvider<Listeners> brokers;
  private final Set<String> unknown = ConcurrentHashMap.newKeySet();
  private volatile BindingService service;

  public StreamBindings(ObjectProvider<Listeners> brokers) {
    super("stream");
    this.brokers = brokers;
  }

  @Override
  public void beforeInit(Object bean) {
    if (bean instanceof BindingService) {
      service = (BindingService) bean;
    }
  }

  @Override
  public void afterBinderContextInitialized(String name, ConfigurableApplicationContext context) {
    for (Object binder : context.getBeansOfType(Binder.class).values()) {
      if (binder instanceof AbstractMessageChannelBinder) {
        attempt(binder, this::watch);
      } else {
        unknown.add("stream binder " + name);
      }
    }
  }

  /** Not a customizer bean, since a binder takes only one and the application may have its own. */
  private void watch(Object binder) {
    ConsumerEndpointCustomizer<MessageProducer> own = Fields.get(binder, "consumerCustomizer");
    ConsumerEndpointCustomizer<MessageProducer> both =
        (endpoint, destination, group) -> {
          own.configure(endpoint, destination, group);
          attempt(endpoint, ignored -> hold(endpoint, destination, group));
        };
    ((AbstractMessageChannelBinder<?, ?, ?>) binder).setConsumerEndpointCustomizer(both);
  }

  private void hold(MessageProducer endpoint, String destination, String group) {
    String name = "stream " + destination;
    if (isHeld(name, group) && brokers.stream().noneMatch(broker -> broker.holdBinding(endpoint))) {
      unknown.add(name);
    }
  }

  private boolean isHeld(String name, String group) {
    return StringUtils.hasText(group) && !excluded(Stream.of(name));
  }

  @Override
  public void describe(WorkReport report) {
    unknown.forEach(report::notHeld);
    if (service != null && allowed() == Allowed.ALL_WORK) {
      Map<String, List<Binding<?>>> consumers = Fields.get(service, "consumerBindings");
      new HashMap<>(consumers)
          .forEach((input, all) -> all.forEach(binding -> describeIfLate(input, binding, report)));
    }
  }

  /** A binding that failed has no endpoint. Stream logs that, and tries again in the background. */
  private void describeIfLate(String input, Binding<?> binding, WorkReport report) {
    if (binding.getClass().getSimpleName().equals("LateBinding")
        && Fields.get(binding, "delegate") == null) {
      BindingProperties settings =
          service.getBindingServiceProperties().getBindingProperties(input);
      String name = "stream " + binding.getName();
      boolean wanted = settings.getConsumer() == null || settings.getConsumer().isAutoStartup();
      if (wanted && isHeld(name, settings.getGroup())) {
        report.notStarted(name, String.valueOf(Fields.<Object>get(binding, "error")));
      }
    }
  }
}
