package io.nacosctl.spring;

import io.nacosctl.spring.nacos.ClientName;
import io.nacosctl.spring.nacos.Companions;
import io.nacosctl.spring.nacos.InlineListener;
import io.nacosctl.spring.provider.Registrations;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;

/** What a process has once, whichever of its frameworks use Nacos. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(NacosctlProperties.class)
public class ProcessConfiguration {
  @Bean
  static ClientName nacosctlClientName(Environment environment) {
    String dubboName = environment.getProperty("dubbo.application.name", "application");
    return new ClientName(environment.getProperty("spring.application.name", dubboName));
  }

  @Bean
  static Companions nacosctlCompanions(ClientName name) {
    return new Companions(name.process, name.application);
  }

  @Bean
  static Registrations nacosctlRegistrations() {
    return new Registrations();
  }

  @Bean
  InlineListener<?> nacosctlBeginClosing(ApplicationContext context, Companions companions) {
    return new InlineListener<>(
        ContextClosedEvent.class,
        Ordered.HIGHEST_PRECEDENCE,
        event -> {
          if (event.getApplicationContext() == context) {
            companions.beginClosing();
          }
        });
  }

  @Bean
  GoodbyeOnClose nacosctlGoodbyeOnClose(Companions companions) {
    return new GoodbyeOnClose(companions);
  }
}
