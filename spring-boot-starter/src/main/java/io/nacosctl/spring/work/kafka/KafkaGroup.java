package io.nacosctl.spring.work.kafka;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Hold;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.ContainerProperties.AssignmentCommitOption;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Gives a new consumer group its starting point. By default it starts at the end of each topic when
 * its first member joins, and so would lose what its version published while that member was held.
 */
final class KafkaGroup {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  /** Callers can learn that the instance is online a little before it does. */
  private static final long MARGIN_MILLIS = 1000;

  private final MessageListenerContainer container;
  private final ContainerProperties properties;

  KafkaGroup(MessageListenerContainer container) {
    this.container = container;
    properties = container.getContainerProperties();
  }

  /** Throws if the broker is away or refuses this client. A group that has offsets keeps them. */
  void startNoLaterThan(long millis, List<String> topics) {
    ConsumerFactory<?, ?> factory = Fields.get(container, "consumerFactory");
    Properties settings = settings();
    Object reset = settings.get(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG);
    if (reset == null) {
      reset =
          factory
              .getConfigurationProperties()
              .getOrDefault(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "latest");
    }
    // Another consumer, since one that has subscribed cannot commit before it has joined.
    String client = "nacosctl-" + Integer.toHexString(System.identityHashCode(container));
    try (Consumer<?, ?> consumer =
        factory.createConsumer(container.getGroupId(), client, null, settings)) {
      Set<TopicPartition> fresh = partitions(consumer, topics);
      if (container.getGroupId() == null || properties.getTopicPartitions() != null) {
        return;
      }
      Map<TopicPartition, OffsetAndMetadata> committed =
          consumer.committed(new HashSet<>(fresh), TIMEOUT);
      fresh.removeIf(partition -> committed.get(partition) != null);
      if (!fresh.isEmpty()
          && "latest".equalsIgnoreCase(reset.toString().trim())
          && properties.getAssignmentCommitOption() != AssignmentCommitOption.NEVER) {
        consumer.commitSync(offsetsAt(consumer, fresh, millis - MARGIN_MILLIS), TIMEOUT);
      }
    } catch (CommitFailedException e) {
      Hold.log.debug("The group " + container.getGroupId() + " has members, so it has started", e);
    }
  }

  private Properties settings() {
    Properties own = properties.getKafkaConsumerProperties();
    Properties settings = new Properties();
    own.stringPropertyNames().forEach(name -> settings.put(name, own.getProperty(name)));
    settings.putAll(own);
    settings.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, "false");
    return settings;
  }

  private Set<TopicPartition> partitions(Consumer<?, ?> consumer, List<String> named) {
    Pattern pattern = properties.getTopicPattern();
    Collection<String> topics =
        pattern == null
            ? named
            : consumer.listTopics(TIMEOUT).keySet().stream()
                .filter(topic -> pattern.matcher(topic).matches())
                .collect(Collectors.toList());
    Set<TopicPartition> partitions = new HashSet<>();
    for (String topic : topics) {
      List<PartitionInfo> found = consumer.partitionsFor(topic, TIMEOUT);
      if (found != null) {
        found.forEach(each -> partitions.add(new TopicPartition(topic, each.partition())));
      }
    }
    return partitions;
  }

  private static Map<TopicPartition, OffsetAndMetadata> offsetsAt(
      Consumer<?, ?> consumer, Set<TopicPartition> partitions, long millis) {
    // The ends first, so that a record which arrives between the two questions is not passed over.
    Map<TopicPartition, Long> ends = consumer.endOffsets(partitions, TIMEOUT);
    Map<TopicPartition, OffsetAndTimestamp> since =
        consumer.offsetsForTimes(
            partitions.stream().collect(Collectors.toMap(each -> each, each -> millis)), TIMEOUT);
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    ends.forEach(
        (partition, end) -> {
          OffsetAndTimestamp first = since.get(partition);
          offsets.put(partition, new OffsetAndMetadata(first == null ? end : first.offset()));
        });
    return offsets;
  }
}
