package io.nacosctl.spring.work.rabbit;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Listener;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.amqp.core.AmqpTemplate;
import org.springframework.amqp.core.AsyncAmqpTemplate;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.amqp.support.ConsumerTagStrategy;

/** A Spring AMQP container. Parked, it is stopped but for the flag that says it is running. */
final class RabbitContainer extends Listener implements ConsumerTagStrategy {
  private final AbstractMessageListenerContainer container;
  private final ConsumerTagStrategy ownTags;
  private final AtomicInteger inHand = new AtomicInteger();
  private final RabbitQueues queues;
  private final RabbitEvents events = new RabbitEvents(this::open);
  private volatile boolean startFailed;

  /** False while the container's owner, such as a binding, is stopped. */
  private volatile BooleanSupplier ownerRuns = () -> true;

  private RabbitContainer(AbstractMessageListenerContainer container, RabbitListeners listeners) {
    super(listeners);
    queues = listeners.queues;
    this.container = container;
    ownTags = Fields.get(container, "consumerTagStrategy");
    container.setConsumerTagStrategy(this);
    // Outermost, so that the pauses between retries count too.
    Advice[] advice = Fields.get(container, "adviceChain");
    Advice[] counted = new Advice[advice.length + 1];
    counted[0] = (MethodInterceptor) this::count;
    System.arraycopy(advice, 0, counted, 1, advice.length);
    container.setAdviceChain(counted);
  }

  static RabbitContainer of(AbstractMessageListenerContainer container, RabbitListeners listeners) {
    Object tags = Fields.get(container, "consumerTagStrategy");
    RabbitContainer held =
        tags instanceof RabbitContainer
            ? (RabbitContainer) tags
            : new RabbitContainer(container, listeners);
    held.events.overhear(container);
    return held;
  }

  void parkIfAutoStartup() {
    if (container.isAutoStartup()) {
      park();
    }
  }

  /** For a container that its owner is about to start, or may start later. */
  void parkFor(BooleanSupplier owner) {
    ownerRuns = owner;
    if (!open()) {
      park();
      follow();
    }
  }

  private void park() {
    if (!container.isRunning() && held()) {
      setParked(true);
      listeners.track(container, () -> this);
    }
  }

  /** The last call before each subscription, so it catches a start by the application too. */
  @Override
  public String createConsumerTag(String queue) {
    if (held()) {
      listeners.track(container, () -> this);
      if (!open()) {
        follow();
        throw new IllegalStateException(name() + " is held until this instance is online");
      }
    }
    return ownTags == null ? "" : ownTags.createConsumerTag(queue);
  }

  @Override
  public void resume() {
    if (startFailed) {
      container.stop(); // whatever half of it did start
    }
    if (startFailed || parked()) {
      setParked(false);
      startFailed = true;
      if (ownerRuns.getAsBoolean()) {
        container.start();
      }
      startFailed = false;
    }
  }

  @Override
  public void drain() {
    if (container.isRunning() && !parked()) {
      stopWithoutLimit();
      events.stopped();
      setParked(true);
    }
  }

  /** Not the stop with a callback, which rejects the rest of a batch and so repeats all of it. */
  private void stopWithoutLimit() {
    long timeout = Fields.get(container, "shutdownTimeout");
    container.setShutdownTimeout(Integer.MAX_VALUE);
    try {
      if (canReturnPrefetched()) {
        stopAfterThisMessage();
      } else {
        container.stop();
      }
    } finally {
      container.setShutdownTimeout(timeout);
    }
  }

  /**
   * This is {@code forceStop}, except that the consumers are cancelled as well: else an idle direct
   * container would wait for one more message.
   */
  private void stopAfterThisMessage() {
    AtomicBoolean stopNow = Fields.get(container, "stopNow");
    boolean forceStop = Fields.get(container, "forceStop");
    container.setForceStop(false);
    stopNow.set(true);
    try {
      container.stop();
    } finally {
      stopNow.set(false);
      container.setForceStop(forceStop);
    }
  }

  /** Not if the broker has forgotten them, or if handled ones may still lack their ack. */
  private boolean canReturnPrefetched() {
    return Fields.has(container, "stopNow")
        && !container.getAcknowledgeMode().isAutoAck()
        && (simple() || Fields.<Integer>get(container, "messagesPerAck") <= 1);
  }

  private boolean parked() {
    return container.isRunning()
        && (simple() ? Fields.get(container, "consumers") == null : !container.isActive());
  }

  private void setParked(boolean parked) {
    // Only an active container notes a stop with a callback, but a direct one would never call
    // back.
    Fields.set(container, "active", parked && simple());
    Fields.set(container, "running", parked);
  }

  private boolean simple() {
    return container instanceof SimpleMessageListenerContainer;
  }

  /** Replies to its own requests and messages in its private queues are nobody else's work. */
  private boolean held() {
    Object listener = Fields.get(container, "messageListener");
    return !(listener instanceof AmqpTemplate || listener instanceof AsyncAmqpTemplate)
        && (sources().isEmpty() || !sources().stream().allMatch(queues::isPrivate))
        && !excluded(container.getListenerId());
  }

  /** A container that loses its connection stops without waiting for its listener. */
  private Object count(MethodInvocation delivery) throws Throwable {
    inHand.incrementAndGet();
    try {
      return delivery.proceed();
    } finally {
      inHand.decrementAndGet();
    }
  }

  @Override
  public List<String> sources() {
    return Arrays.asList(container.getQueueNames());
  }

  @Override
  public boolean wanted() {
    return startFailed || container.isRunning();
  }

  @Override
  public boolean shared() {
    return !sources().stream().allMatch(queues::isOwn);
  }

  @Override
  public boolean consuming() {
    return events.consumes(sources());
  }

  @Override
  public boolean gaveUp() {
    return events.fatal && !container.isRunning();
  }

  @Override
  public String failure() {
    return events.failure;
  }

  @Override
  public boolean working() {
    return inHand.get() > 0;
  }
}
