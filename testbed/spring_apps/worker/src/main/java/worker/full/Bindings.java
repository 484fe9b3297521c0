package worker.full;

import java.util.function.Consumer;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import worker.Journal;

/** Spring Cloud Stream's consumers. application-bindings.properties binds them. */
@Configuration(proxyBeanMethods = false)
@Profile("bindings")
class Bindings {
  @Autowired private Journal journal;

  @Bean
  Consumer<String> fromRabbit() {
    return id -> journal.handle("rabbit-binding", id);
  }

  @Bean
  Consumer<String> fromKafka() {
    return id -> journal.handle("kafka-binding", id);
  }

  @Bean
  Consumer<String> fromRocket() {
    return id -> journal.handle("rocketmq-binding", id);
  }

  /** It has no group, like Spring Cloud Bus. */
  @Bean
  Consumer<String> bus() {
    return id -> journal.handle("bus", id);
  }

  @Bean
  Consumer<String> stopped() {
    return id -> journal.handle("stopped-binding", id);
  }
}
