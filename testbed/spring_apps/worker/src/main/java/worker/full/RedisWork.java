package worker.full;

import java.time.Duration;
import java.util.Map;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.stream.Consumer;
import org.springframework.data.redis.connection.stream.ReadOffset;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.stream.StreamMessageListenerContainer;
import org.springframework.data.redis.stream.StreamMessageListenerContainer.StreamMessageListenerContainerOptions;
import org.springframework.data.redis.stream.Subscription;
import org.springframework.stereotype.Component;
import worker.Journal;
import worker.Sender;

@Component
@Profile({"redis", "producer"})
class RedisWork {
  @Value("${worker.name}-redis")
  private String key;

  @Value("${worker.version}")
  private String version;

  @Autowired private LettuceConnectionFactory connections;
  @Autowired private StringRedisTemplate redis;
  @Autowired private Journal journal;

  @Bean
  @Profile("redis")
  Subscription orders() {
    try {
      redis.opsForStream().createGroup(key, ReadOffset.from("0"), "workers");
    } catch (DataAccessException exists) {
      // Another worker was first.
    }
    return subscribe(key);
  }

  @Bean
  @Profile("broken")
  Subscription withoutGroup() {
    return subscribe(key + "-missing");
  }

  /** As most applications do it: the container is no bean, and starts at once. */
  private Subscription subscribe(String stream) {
    var options =
        StreamMessageListenerContainerOptions.builder()
            .batchSize(1)
            .pollTimeout(Duration.ofMillis(500))
            .build();
    var container = StreamMessageListenerContainer.create(connections, options);
    container.start();
    return container.receive(
        Consumer.from("workers", version),
        StreamOffset.create(stream, ReadOffset.lastConsumed()),
        record -> {
          journal.handle("redis", record.getValue().get("id"));
          redis.opsForStream().acknowledge("workers", record);
        });
  }

  @Bean
  Sender redisSender() {
    return id -> redis.opsForStream().add(key, Map.of("id", id));
  }
}
