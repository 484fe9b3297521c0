package io.nacosctl.spring;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.cloud.nacos.NacosServiceManager;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.nacos.Companions;
import io.nacosctl.spring.nacos.InlineListener;
import io.nacosctl.spring.nacos.SpringCloudClient;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.Ordered;

/** What Spring Cloud's consumers and providers share. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnNacosctl
@Import(ProcessConfiguration.class)
public class NacosctlAutoConfiguration {
  @Bean
  Companion nacosctlCompanion(
      Companions companions, NacosDiscoveryProperties discovery, NacosServiceManager manager) {
    return companions.add(new SpringCloudClient(discovery, manager));
  }

  @Bean
  KeptClient nacosctlKeptClient(ApplicationContext context) {
    return new KeptClient(context);
  }

  @Bean
  InlineListener<?> nacosctlKeepClient(KeptClient client) {
    return new InlineListener<>(
        ContextClosedEvent.class, Ordered.HIGHEST_PRECEDENCE, client::closing);
  }
}
