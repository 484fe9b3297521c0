package io.nacosctl.spring.work.rabbit;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.WorkReport;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.ConsumeOkEvent;
import org.springframework.amqp.rabbit.listener.ListenerContainerConsumerFailedEvent;
import org.springframework.context.ApplicationEventPublisher;

/**
 * Learns from a container's events whether it consumes. Its start returns also when the broker is
 * away or a queue is missing.
 */
final class RabbitEvents implements ApplicationEventPublisher {
  private final BooleanSupplier open;
  private final Set<String> accepted = ConcurrentHashMap.newKeySet();
  private volatile ApplicationEventPublisher own;
  private volatile boolean waitsItsTurn;
  volatile boolean fatal;
  volatile String failure;

  RabbitEvents(BooleanSupplier open) {
    this.open = open;
  }

  void overhear(AbstractMessageListenerContainer container) {
    ApplicationEventPublisher current = Fields.get(container, "applicationEventPublisher");
    if (current != this) {
      own = current;
      container.setApplicationEventPublisher(this);
    }
  }

  boolean consumes(Collection<String> queues) {
    return waitsItsTurn || accepted.containsAll(queues);
  }

  void stopped() {
    accepted.clear();
    waitsItsTurn = false;
    failure = null;
  }

  @Override
  public void publishEvent(Object event) {
    if (event instanceof ConsumeOkEvent) {
      accepted.add((String) Fields.find(event, "queue"));
      fatal = false;
      failure = null;
    } else if (event instanceof ListenerContainerConsumerFailedEvent && open.getAsBoolean()) {
      failed((ListenerContainerConsumerFailedEvent) event);
    } else if (event
        .getClass()
        .getSimpleName()
        .equals("MissingQueueEvent")) { // not in all versions
      failure = "no queue " + Fields.find(event, "queue");
    }
    if (own != null) {
      own.publishEvent(event);
    }
  }

  private void failed(ListenerContainerConsumerFailedEvent event) {
    Throwable cause = event.getThrowable();
    String reason = cause == null ? event.getReason() : WorkReport.reason(cause);
    if (String.valueOf(reason).contains("in exclusive use")) {
      waitsItsTurn = true; // it gets the queue only when the old version has let go
    } else if (!(cause instanceof InterruptedException)) {
      failure = reason;
      fatal |= event.isFatal();
    }
  }
}
