package io.nacosctl.spring.work;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.beans.factory.DisposableBean;

/** One broker's listeners. Each follows the instance by itself, so a slow one delays no other. */
public abstract class Listeners extends Hold implements DisposableBean {
  private final Map<Object, Listener> byContainer = new ConcurrentHashMap<>();
  private final List<Supplier<Collection<?>>> declared = new CopyOnWriteArrayList<>();
  private volatile boolean applicationStarted;
  private volatile boolean destroyed;

  public Listeners(String broker) {
    super(broker);
  }

  /** Names containers that Spring will start. They are looked up when it is about to. */
  public final void declare(Supplier<Collection<?>> containers) {
    if (!applicationStarted) {
      declared.add(containers);
    }
  }

  /** Sees each declared container just before Spring starts it. */
  public void beforeStart(Object container) {}

  /** Takes hold of a Spring Cloud Stream endpoint that has not started. False if it is not ours. */
  public abstract boolean holdBinding(Object endpoint);

  /** Called once all beans exist, before Spring starts any container. */
  public void applicationStarting() {
    applicationStarted = true;
    declared.forEach(
        each -> each.get().forEach(container -> attempt(container, this::beforeStart)));
    declared.clear();
  }

  /** Called in the phase in which Spring starts containers. */
  public void startTheRest() {}

  public final boolean destroyed() {
    return destroyed;
  }

  /** Makes a running container follow the instance, and forgets those that have ended. */
  public final synchronized Listener track(Object container, Supplier<Listener> create) {
    Listener listener = byContainer.computeIfAbsent(container, key -> create.get());
    byContainer.values().removeIf(each -> each != listener && each.hasEnded());
    return listener;
  }

  @Override
  public final void describe(WorkReport report) {
    byContainer.values().forEach(listener -> listener.describe(report));
  }

  @Override
  public final void destroy() {
    destroyed = true;
  }

  @Override
  public final Stream<String> running() {
    return byContainer.values().stream().filter(Listener::busy).map(Listener::name);
  }

  @Override
  public final void follow() {
    byContainer.values().forEach(Listener::follow);
  }
}
