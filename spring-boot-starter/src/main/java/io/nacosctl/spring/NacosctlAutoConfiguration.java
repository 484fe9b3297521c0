package io.nacosctl.spring;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.cloud.nacos.NacosServiceManager;
import io.nacosctl.spring.nacos.ClientName;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.nacos.InlineListener;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;

/** What consumers and providers share. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnNacosctl
@EnableConfigurationProperties(NacosctlProperties.class)
public class NacosctlAutoConfiguration {
  @Bean
  static ClientName nacosctlClientName(Environment environment) {
    return new ClientName(environment.getProperty("spring.application.name", "application"));
  }

  @Bean
  Companion nacosctlCompanion(
      ClientName name, NacosDiscoveryProperties discovery, NacosServiceManager manager) {
    return new Companion(name.process, name.application, discovery, manager);
  }

  @Bean
  InlineListener<?> nacosctlBeginClosing(ApplicationContext context, Companion companion) {
    return new InlineListener<>(
        ContextClosedEvent.class,
        Ordered.HIGHEST_PRECEDENCE,
        event -> {
          if (event.getApplicationContext() == context) {
            companion.beginClosing();
          }
        });
  }

  @Bean
  GoodbyeOnClose nacosctlGoodbyeOnClose(Companion companion) {
    return new GoodbyeOnClose(companion);
  }
}
