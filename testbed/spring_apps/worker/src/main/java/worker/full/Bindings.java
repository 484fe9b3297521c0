package worker.full;

import java.util.function.Consumer;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cloud.bus.event.EnvironmentChangeRemoteApplicationEvent;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.context.event.EventListener;
import worker.Journal;

/** Spring Cloud Stream's consumers. The profile's properties bind them. */
@Configuration(proxyBeanMethods = false)
@Profile({"bindings", "broken"})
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

  @EventListener
  void fromTheBus(EnvironmentChangeRemoteApplicationEvent event) {
    journal.handle("bus", event.getId());
  }

  @Bean
  Consumer<String> stopped() {
    return id -> journal.handle("stopped-binding", id);
  }
}
