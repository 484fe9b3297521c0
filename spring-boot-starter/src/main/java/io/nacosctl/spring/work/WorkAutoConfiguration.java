package io.nacosctl.spring.work;

import io.nacosctl.spring.MayRegister;
import io.nacosctl.spring.work.kafka.KafkaListeners;
import io.nacosctl.spring.work.quartz.QuartzJobs;
import io.nacosctl.spring.work.rabbit.RabbitListeners;
import io.nacosctl.spring.work.redis.RedisStreams;
import io.nacosctl.spring.work.rocketmq.RocketListeners;
import io.nacosctl.spring.work.scheduled.AsyncJobs;
import io.nacosctl.spring.work.scheduled.ScheduledJobs;
import io.nacosctl.spring.work.stream.StreamBindings;
import io.nacosctl.spring.work.xxl.XxlJobs;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

/**
 * Makes listeners and jobs follow the switch, for each library that is present. The methods are
 * static because their beans are post-processors.
 */
@Configuration(proxyBeanMethods = false)
@Conditional(MayRegister.class)
public class WorkAutoConfiguration {
  @Bean
  static ListenerStartup nacosctlListenerStartup(ApplicationContext context) {
    return new ListenerStartup(context, Integer.MIN_VALUE, Listeners::applicationStarting);
  }

  @Bean
  static ListenerStartup nacosctlListenerStartupEnd(ApplicationContext context) {
    return new ListenerStartup(context, Integer.MAX_VALUE, Listeners::startTheRest);
  }

  @Bean
  @ConditionalOnClass(
      name = "org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer")
  static Listeners nacosctlRabbitListeners() {
    return new RabbitListeners();
  }

  @Bean
  @ConditionalOnClass(name = "org.springframework.kafka.listener.AbstractMessageListenerContainer")
  static Listeners nacosctlKafkaListeners() {
    return new KafkaListeners();
  }

  @Bean
  @ConditionalOnClass(name = "org.apache.rocketmq.client.consumer.DefaultMQPushConsumer")
  static Listeners nacosctlRocketListeners() {
    return new RocketListeners();
  }

  @Bean
  @ConditionalOnClass(name = "org.springframework.data.redis.stream.StreamMessageListenerContainer")
  static Hold nacosctlRedisStreams(ApplicationContext context) {
    return new RedisStreams(context);
  }

  @Bean
  static Hold nacosctlUnheldLibraries() {
    return new UnheldLibraries();
  }

  @Bean
  static ScheduledJobs nacosctlScheduledJobs() {
    return new ScheduledJobs();
  }

  @Bean
  static AsyncJobs nacosctlAsyncJobs(ScheduledJobs jobs) {
    return new AsyncJobs(jobs);
  }

  @Bean
  @ConditionalOnClass(name = "org.quartz.Scheduler")
  static Jobs nacosctlQuartzJobs() {
    return new QuartzJobs();
  }

  @Bean
  @ConditionalOnClass(name = XxlJobs.EXECUTOR)
  static XxlJobs nacosctlXxlJobs() {
    return new XxlJobs();
  }

  /**
   * A class of its own, because the bean's type must show that it listens to the binder factory.
   */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.cloud.stream.config.ConsumerEndpointCustomizer")
  static class CloudStream {
    @Bean
    static StreamBindings nacosctlStreamBindings(ObjectProvider<Listeners> brokers) {
      return new StreamBindings(brokers);
    }
  }
}
