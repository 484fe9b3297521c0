package io.nacosctl.spring.work.rabbit;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Listeners;
import java.util.Collections;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.springframework.amqp.rabbit.config.AbstractRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.config.ContainerCustomizer;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.Lifecycle;

/** Finds Spring AMQP's containers: beans, what a factory bean makes, and what a registry holds. */
public final class RabbitListeners extends Listeners implements BeanFactoryAware {
  final RabbitQueues queues = new RabbitQueues();
  private final Queue<Lifecycle> registries = new ConcurrentLinkedQueue<>();
  private ListableBeanFactory beans;

  public RabbitListeners() {
    super("rabbit");
  }

  @Override
  public void beforeInit(Object bean) {
    if (bean instanceof AbstractRabbitListenerContainerFactory) {
      holdProductsOf((AbstractRabbitListenerContainerFactory<?>) bean);
    } else if (bean instanceof RabbitListenerEndpointRegistry) {
      registries.add((Lifecycle) bean);
      declare(((RabbitListenerEndpointRegistry) bean)::getListenerContainers);
    } else if (bean instanceof AbstractMessageListenerContainer) {
      RabbitContainer.of((AbstractMessageListenerContainer) bean, this);
      declare(() -> Collections.singleton(bean));
    }
  }

  @Override
  public void setBeanFactory(BeanFactory beans) {
    this.beans = (ListableBeanFactory) beans;
  }

  @Override
  public void applicationStarting() {
    attempt(beans, all -> queues.learn(beans));
    super.applicationStarting();
  }

  /** A registry with one parked container says that it is running, so Spring would start none. */
  @Override
  public void startTheRest() {
    while (!registries.isEmpty()) {
      registries.remove().start();
    }
  }

  @Override
  public boolean holdBinding(Object endpoint) {
    Object container = Fields.find(endpoint, "messageListenerContainer");
    if (!(container instanceof AbstractMessageListenerContainer)) {
      return false;
    }
    RabbitContainer.of((AbstractMessageListenerContainer) container, this)
        .parkFor(((Lifecycle) endpoint)::isRunning);
    // The binder has initialised it already. The endpoint does so again, now with our advice.
    Fields.set(container, "initialized", false);
    return true;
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
