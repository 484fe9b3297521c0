package io.nacosctl.spring.work.rabbit;

import io.nacosctl.spring.work.Hold;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Queue;
import org.springframework.beans.factory.ListableBeanFactory;

/** Tells from the application's declarations which queues are one instance's own. */
final class RabbitQueues {
  private final List<Queue> declared = new CopyOnWriteArrayList<>();

  void learn(ListableBeanFactory beans) {
    declared.addAll(beans.getBeansOfType(Queue.class, false, false).values());
    for (Declarables group : beans.getBeansOfType(Declarables.class, false, false).values()) {
      group.getDeclarables().stream()
          .filter(Queue.class::isInstance)
          .forEach(each -> declared.add((Queue) each));
    }
  }

  /** No other instance can consume it. */
  boolean isPrivate(String name) {
    return name.isEmpty()
        || name.startsWith("spring.gen-")
        || name.startsWith("amq.gen-")
        || isDeclared(name, Queue::isExclusive);
  }

  /** It is most likely this instance's own, though others could consume it too. */
  boolean isOwn(String name) {
    return isPrivate(name) || Hold.isGenerated(name) || isDeclared(name, Queue::isAutoDelete);
  }

  private boolean isDeclared(String name, Predicate<Queue> as) {
    return declared.stream().filter(as).anyMatch(queue -> queue.getName().equals(name));
  }
}
