package io.nacosctl.spring.work;

import io.nacosctl.spring.ConditionalOnNacosProvider;
import io.nacosctl.spring.work.kafka.KafkaListeners;
import io.nacosctl.spring.work.quartz.QuartzJobs;
import io.nacosctl.spring.work.rabbit.RabbitListeners;
import io.nacosctl.spring.work.rocketmq.RocketListeners;
import io.nacosctl.spring.work.scheduled.AsyncJobs;
import io.nacosctl.spring.work.scheduled.ScheduledJobs;
import io.nacosctl.spring.work.xxl.XxlJobs;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Makes listeners and jobs follow the switch, for each library that is present. The methods are
 * static because their beans are post-processors.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnNacosProvider
public class WorkAutoConfiguration {
  @Bean
  static ListenerStartup nacosctlListenerStartup(ApplicationContext context) {
    return new ListenerStartup(context);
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
  @ConditionalOnClass(name = "org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer")
  static Listeners nacosctlRocketListeners() {
    return new RocketListeners();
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
}
