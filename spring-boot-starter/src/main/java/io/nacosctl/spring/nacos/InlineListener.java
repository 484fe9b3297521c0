package io.nacosctl.spring.nacos;

import java.util.function.Consumer;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.SmartApplicationListener;

/** A listener that start-up or shutdown waits for. */
public final class InlineListener<E extends ApplicationEvent> implements SmartApplicationListener {
  private final Class<E> type;
  private final int order;
  private final Consumer<E> action;

  public InlineListener(Class<E> type, int order, Consumer<E> action) {
    this.type = type;
    this.order = order;
    this.action = action;
  }

  @Override
  public boolean supportsEventType(Class<? extends ApplicationEvent> eventType) {
    return type.isAssignableFrom(eventType);
  }

  @Override
  public void onApplicationEvent(ApplicationEvent event) {
    action.accept(type.cast(event));
  }

  @Override
  public int getOrder() {
    return order;
  }

  /** From Spring 6.1 on, this holds even where the application hands its events to a pool. */
  public boolean supportsAsyncExecution() {
    return false;
  }
}
