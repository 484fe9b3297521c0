package io.nacosctl.spring.work.rabbit;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Listeners;
import java.util.Collections;
import org.springframework.amqp.rabbit.config.AbstractRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.config.ContainerCustomizer;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;

/** Finds Spring AMQP's containers: beans, what a factory bean makes, and what a registry holds. */
public final class RabbitListeners extends Listeners {
  public RabbitListeners() {
    super("rabbit");
  }

  @Override
  public void beforeInit(Object bean) {
    if (bean instanceof AbstractRabbitListenerContainerFactory) {
      holdProductsOf((AbstractRabbitListenerContainerFactory<?>) bean);
    } else if (bean instanceof RabbitListenerEndpointRegistry) {
      declare(((RabbitListenerEndpointRegistry) bean)::getListenerContainers);
    } else if (bean instanceof AbstractMessageListenerContainer) {
      RabbitContainer.of((AbstractMessageListenerContainer) bean, this);
      declare(() -> Collections.singleton(bean));
    }
  }

  @Override
  public void beforeStart(Object container) {
    if (container instanceof AbstractMessageListenerContainer) {
      RabbitContainer.of((AbstractMessageListenerContainer) container, this).parkIfAutoStartup();
    }
  }

  private <C extends AbstractMessageListenerContainer> void holdProductsOf(
      AbstractRabbitListenerContainerFactory<C> factory) {
    ContainerCustomizer<C> own = Fields.get(factory, "containerCustomizer");
    factory.setContainerCustomizer(
        container -> {
          if (own != null) {
            own.configure(container);
          }
          attempt(container, ignored -> RabbitContainer.of(container, this));
        });
  }
}
