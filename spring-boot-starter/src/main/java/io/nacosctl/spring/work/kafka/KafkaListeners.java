package io.nacosctl.spring.work.kafka;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Listeners;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.ApplicationEventPublisherAware;
import org.springframework.kafka.config.AbstractKafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.event.ConsumerStartingEvent;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.event.ConsumerStoppedEvent.Reason;
import org.springframework.kafka.event.KafkaEvent;
import org.springframework.kafka.event.NonResponsiveConsumerEvent;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Hears Spring Kafka's consumers start and stop. It stands in for their event publisher, because an
 * application may deliver its events late or on other threads.
 */
public final class KafkaListeners extends Listeners {
  private final Set<Object> waiting = ConcurrentHashMap.newKeySet();

  public KafkaListeners() {
    super("kafka");
  }

  @Override
  public void beforeInit(Object bean) {
    if (bean instanceof KafkaListenerEndpointRegistry) {
      declare(((KafkaListenerEndpointRegistry) bean)::getListenerContainers);
    } else if (bean instanceof AbstractKafkaListenerContainerFactory
        || bean instanceof AbstractMessageListenerContainer) {
      overhear(bean);
    }
  }

  @Override
  public void beforeStart(Object container) {
    if (container instanceof AbstractMessageListenerContainer) {
      overhear(container);
    }
  }

  @Override
  public boolean holdBinding(Object endpoint) {
    Object container = Fields.find(endpoint, "messageListenerContainer");
    if (!(container instanceof AbstractMessageListenerContainer)) {
      return false;
    }
    overhear(container);
    return true;
  }

  private void overhear(Object source) {
    ApplicationEventPublisher own = Fields.get(source, "applicationEventPublisher");
    if (!(own instanceof Publisher)) {
      ((ApplicationEventPublisherAware) source).setApplicationEventPublisher(new Publisher(own));
    }
  }

  private void hear(Object heard) {
    KafkaEvent event = (KafkaEvent) heard;
    MessageListenerContainer parent = event.getContainer(MessageListenerContainer.class);
    MessageListenerContainer child = event.getSource(MessageListenerContainer.class);
    KafkaContainer fresh = new KafkaContainer(parent, this);
    if (fresh.held()) {
      KafkaContainer container = (KafkaContainer) track(parent, () -> fresh);
      if (event instanceof ConsumerStartingEvent) {
        waiting.add(child);
        try {
          container.admit(child);
        } finally {
          waiting.remove(child);
        }
      } else {
        Reason reason = ((ConsumerStoppedEvent) event).getReason();
        container.ended(
            child, reason == Reason.NORMAL ? null : "its consumer stopped (" + reason + ")");
      }
    }
  }

  private final class Publisher implements ApplicationEventPublisher {
    private final ApplicationEventPublisher own;

    Publisher(ApplicationEventPublisher own) {
      this.own = own;
    }

    @Override
    public void publishEvent(Object event) {
      if (event instanceof ConsumerStartingEvent || event instanceof ConsumerStoppedEvent) {
        attempt(event, KafkaListeners.this::hear);
      }
      // Applications restart a consumer that does not poll, or raise an alarm.
      boolean falseAlarm =
          event instanceof NonResponsiveConsumerEvent
              && waiting.contains(((KafkaEvent) event).getSource());
      if (own != null && !falseAlarm) {
        own.publishEvent(event);
      }
    }
  }
}
