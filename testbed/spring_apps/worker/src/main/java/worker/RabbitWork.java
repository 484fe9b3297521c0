package worker;

import java.nio.charset.StandardCharsets;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.rabbit.annotation.Exchange;
import org.springframework.amqp.rabbit.annotation.QueueBinding;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerEndpoint;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.listener.DirectMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile("rabbit")
class RabbitWork {
  @Value("${worker.name}-rabbit")
  private String queue;

  @Autowired private ApplicationContext context;
  @Autowired private Journal journal;

  @Bean
  Declarables queues() {
    return new Declarables(
        new Queue(queue),
        new Queue(queue + "-direct"),
        new Queue(queue + "-late"),
        new Queue(queue + "-exclusive"));
  }

  @RabbitListener(
      id = "orders",
      queues = "${worker.name}-rabbit",
      concurrency = "2",
      autoStartup = "${worker.auto-startup}")
  void receive(String id) {
    journal.handle("rabbit", id);
  }

  @Bean
  @Profile("rabbit-direct")
  DirectMessageListenerContainer direct(ConnectionFactory connections) {
    var container = new DirectMessageListenerContainer(connections);
    container.setQueueNames(queue + "-direct");
    container.setMessageListener(message -> handle("rabbit-direct", message));
    return container;
  }

  /** Listeners that every instance has for itself. */
  @Component
  @Profile("rabbit-own")
  static class Own {
    private static final String BROADCAST = "${worker.name}-broadcast";

    @Autowired private Journal journal;

    @RabbitListener(
        bindings =
            @QueueBinding(
                value = @org.springframework.amqp.rabbit.annotation.Queue,
                exchange = @Exchange(name = BROADCAST, type = "topic")))
    void anonymous(String id) {
      journal.handle("rabbit-anonymous", id);
    }

    @RabbitListener(
        bindings =
            @QueueBinding(
                value =
                    @org.springframework.amqp.rabbit.annotation.Queue(
                        name = "${worker.name}-${worker.version}",
                        autoDelete = "true"),
                exchange = @Exchange(name = BROADCAST, type = "topic")))
    void autoDelete(String id) {
      journal.handle("rabbit-auto-delete", id);
    }
  }

  /** Only one instance at a time can have this queue. */
  @Component
  @Profile("rabbit-exclusive")
  static class Exclusive {
    @Autowired private Journal journal;

    @RabbitListener(queues = "${worker.name}-rabbit-exclusive", exclusive = true)
    void receive(String id) {
      journal.handle("rabbit-exclusive", id);
    }
  }

  @Component
  @Profile("broken")
  static class Broken {
    @RabbitListener(queues = "missing")
    void receive(String id) {}
  }

  @PostMapping("/rabbit/start")
  void start() {
    registry().getListenerContainer("orders").start();
  }

  @PostMapping("/rabbit/stop")
  void stop() {
    registry().getListenerContainer("orders").stop();
  }

  @PostMapping("/rabbit/add")
  void add() {
    var endpoint = new SimpleRabbitListenerEndpoint();
    endpoint.setId("late");
    endpoint.setQueueNames(queue + "-late");
    endpoint.setMessageListener(message -> handle("rabbit-late", message));
    registry()
        .registerListenerContainer(
            endpoint, context.getBean(SimpleRabbitListenerContainerFactory.class), true);
  }

  private void handle(String kind, Message message) {
    journal.handle(kind, new String(message.getBody(), StandardCharsets.UTF_8));
  }

  private RabbitListenerEndpointRegistry registry() {
    return context.getBean(RabbitListenerEndpointRegistry.class);
  }
}
