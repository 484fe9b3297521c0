package io.nacosctl.spring.provider;

import io.nacosctl.spring.ConditionalOnNacosProvider;
import io.nacosctl.spring.NacosctlProperties;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.nacos.InlineListener;
import io.nacosctl.spring.preview.OwnPreview;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication.Type;
import org.springframework.cloud.client.discovery.event.InstancePreRegisteredEvent;
import org.springframework.cloud.client.discovery.event.InstanceRegisteredEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.support.AbstractApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.web.reactive.HandlerResultHandler;

/** Makes a registered application follow its own state, and report it. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnNacosProvider
public class ProviderAutoConfiguration {
  private static final String ALIBABA_SHUTDOWN = "nacosGracefulShutdownDelegate";

  /** That bean closes the Nacos client and sleeps, where the starter waits for evidence. */
  @Bean
  static BeanFactoryPostProcessor nacosctlReplacesGracefulShutdown() {
    return beans -> {
      if (beans.containsBeanDefinition(ALIBABA_SHUTDOWN)) {
        ((BeanDefinitionRegistry) beans).removeBeanDefinition(ALIBABA_SHUTDOWN);
      }
    };
  }

  @Bean
  Requests nacosctlRequests(
      Environment environment, NacosctlProperties settings, OwnPreview preview) {
    return new Requests(
        new Management(environment, settings.getManagementPaths()),
        settings.getStandingStreamAfter(),
        preview);
  }

  @Bean
  ProviderLifecycle nacosctlProviderLifecycle(
      ApplicationContext context,
      Companion companion,
      NacosctlProperties settings,
      Requests requests) {
    return new ProviderLifecycle(
        (AbstractApplicationContext) context, companion, settings, requests);
  }

  /** Last, so that it sees the labels that the application's own listeners add. */
  @Bean
  InlineListener<?> nacosctlBeforeRegistering(ProviderLifecycle provider) {
    return new InlineListener<>(
        InstancePreRegisteredEvent.class, Ordered.LOWEST_PRECEDENCE, provider::beforeRegistering);
  }

  @Bean
  InlineListener<?> nacosctlOnRegistered(ProviderLifecycle provider) {
    return new InlineListener<>(
        InstanceRegisteredEvent.class, Ordered.LOWEST_PRECEDENCE, provider::registered);
  }

  @Bean
  InlineListener<?> nacosctlOnRefreshed(ProviderLifecycle provider) {
    return new InlineListener<>(
        ContextRefreshedEvent.class, Ordered.LOWEST_PRECEDENCE, provider::refreshed);
  }

  /** Before other listeners, which close the executors and clients that requests still need. */
  @Bean
  InlineListener<?> nacosctlOnClosing(ProviderLifecycle provider) {
    return new InlineListener<>(
        ContextClosedEvent.class, Ordered.HIGHEST_PRECEDENCE + 1, provider::closing);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = Type.SERVLET)
  @ConditionalOnClass(name = "javax.servlet.Filter")
  static class Javax {
    @Bean
    JavaxFilter nacosctlJavaxFilter(Requests requests) {
      return new JavaxFilter(requests);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = Type.SERVLET)
  @ConditionalOnClass(name = "jakarta.servlet.Filter")
  static class Jakarta {
    @Bean
    JakartaFilter nacosctlJakartaFilter(Requests requests) {
      return new JakartaFilter(requests);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = Type.REACTIVE)
  static class Reactive {
    @Bean
    ReactiveFilter nacosctlWebFilter(Requests requests) {
      return new ReactiveFilter(requests);
    }

    @Bean
    HandledExceptions nacosctlHandledExceptions(
        Requests requests, ObjectProvider<HandlerResultHandler> handlers) {
      return new HandledExceptions(requests, handlers);
    }
  }
}
