package worker;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Profile;
import org.springframework.context.event.EventListener;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.event.NonResponsiveConsumerEvent;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile("kafka")
class KafkaWork {
  @Value("${worker.name}-kafka-late")
  private String late;

  @Autowired private KafkaListenerEndpointRegistry registry;
  @Autowired private ConcurrentKafkaListenerContainerFactory<?, ?> factory;
  @Autowired private Journal journal;

  @KafkaListener(
      id = "orders",
      groupId = "${worker.name}",
      topics = "${worker.name}-kafka",
      autoStartup = "${worker.auto-startup}")
  void receive(String id) {
    journal.handle("kafka", id);
  }

  @EventListener
  void unresponsive(NonResponsiveConsumerEvent event) {
    journal.write("unresponsive", "kafka", "-");
  }

  /** A group that no other version has, with Kafka's own default for where it starts. */
  @Component
  @Profile("kafka-new")
  static class NewGroup {
    @Autowired private Journal journal;

    @KafkaListener(
        groupId = "${worker.name}-${worker.version}",
        topics = "${worker.name}-kafka-new",
        concurrency = "1",
        properties = "auto.offset.reset=latest")
    void receive(String id) {
      journal.handle("kafka-new", id);
    }
  }

  /** A group that this process has for itself. */
  @Component
  @Profile("kafka-own")
  static class OwnGroup {
    @Autowired private Journal journal;

    @KafkaListener(
        groupId = "${random.uuid}",
        topics = "${worker.name}-kafka-own",
        concurrency = "1")
    void receive(String id) {
      journal.handle("kafka-own", id);
    }
  }

  @Component
  @Profile("broken")
  static class Broken {
    @KafkaListener(
        groupId = "broken",
        topics = "unreachable",
        concurrency = "1",
        properties = "bootstrap.servers=${worker.no-broker}")
    void receive(String id) {}
  }

  @PostMapping("/kafka/start")
  void start() {
    registry.getListenerContainer("orders").start();
  }

  @PostMapping("/kafka/stop")
  void stop() {
    registry.getListenerContainer("orders").stop();
  }

  @PostMapping("/kafka/add")
  void add() {
    var container = factory.createContainer(late);
    container.getContainerProperties().setGroupId(late);
    container.setupMessageListener(
        (MessageListener<?, ?>) record -> journal.handle("kafka-late", record.value()));
    container.start();
  }
}
