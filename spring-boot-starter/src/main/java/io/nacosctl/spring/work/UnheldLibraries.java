package io.nacosctl.spring.work;

import io.nacosctl.spring.support.Fields;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;

/** Names the work of libraries that the starter cannot hold, so that "drained" never covers it. */
final class UnheldLibraries extends Hold {
  private static final String JMS_REGISTRY =
      "org.springframework.jms.config.JmsListenerEndpointRegistry";

  /** By the class of the bean that takes the work. */
  private static final Map<String, Function<Object, String>> NAMES = new HashMap<>();

  static {
    NAMES.put(
        "org.springframework.jms.listener.AbstractMessageListenerContainer",
        bean -> "JMS listener " + Fields.find(bean, "destination"));
    NAMES.put(
        "org.apache.rocketmq.client.support.DefaultListenerContainer",
        bean -> "RocketMQ v5 listener " + Fields.find(bean, "topic"));
    NAMES.put("com.aizuda.snailjob.client.common.init.SnailJobStartListener", bean -> "SnailJob");
    NAMES.put("tech.powerjob.worker.PowerJobSpringWorker", bean -> "PowerJob");
    NAMES.put("tech.powerjob.worker.PowerJobWorker", bean -> "PowerJob");
    NAMES.put(
        "org.springframework.kafka.config.StreamsBuilderFactoryBean", bean -> "Kafka Streams");
  }

  private final List<Object> beans = new CopyOnWriteArrayList<>();
  private final List<Map<?, ?>> registries = new CopyOnWriteArrayList<>();

  UnheldLibraries() {
    super("other libraries");
  }

  @Override
  public void beforeInit(Object bean) {
    if (classesOf(bean).anyMatch(JMS_REGISTRY::equals)) {
      registries.add(Fields.get(bean, "listenerContainers"));
    } else if (classesOf(bean).anyMatch(NAMES::containsKey)) {
      beans.add(bean);
    }
  }

  @Override
  public void describe(WorkReport report) {
    Stream.concat(beans.stream(), registries.stream().flatMap(each -> each.values().stream()))
        .flatMap(
            bean ->
                classesOf(bean)
                    .map(NAMES::get)
                    .filter(Objects::nonNull)
                    .map(name -> name.apply(bean)))
        .filter(name -> !excluded(Stream.of(name)))
        .forEach(report::notHeld);
  }

  private static Stream<String> classesOf(Object bean) {
    Stream.Builder<String> names = Stream.builder();
    for (Class<?> type = bean.getClass(); type != null; type = type.getSuperclass()) {
      names.add(type.getName());
    }
    return names.build();
  }
}
