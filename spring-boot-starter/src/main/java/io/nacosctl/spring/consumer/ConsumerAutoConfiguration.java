package io.nacosctl.spring.consumer;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import io.nacosctl.spring.ConditionalOnNacosctl;
import io.nacosctl.spring.nacos.Companion;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;

/** Reports on the services that the process subscribes to. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnNacosctl
@Import(BalancerConfiguration.class)
public class ConsumerAutoConfiguration {
  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Dependencies nacosctlDependencies(ApplicationContext context) {
    return new Dependencies(context);
  }

  @Bean
  Subscriptions nacosctlSubscriptions(
      ApplicationContext context,
      Companion companion,
      NacosDiscoveryProperties discovery,
      Dependencies dependencies) {
    return new Subscriptions(
        companion,
        discovery,
        dependencies,
        KnownClasses.doubtAboutWatching(context.getClassLoader()));
  }
}
