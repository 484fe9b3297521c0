package io.nacosctl.spring.dubbo;

import io.nacosctl.spring.ProcessConfiguration;
import io.nacosctl.spring.nacos.Companions;
import io.nacosctl.spring.nacos.InlineListener;
import io.nacosctl.spring.provider.Registrations;
import io.nacosctl.spring.provider.RpcProviders;
import org.springframework.boot.context.event.ApplicationStartedEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.Ordered;

/** Makes Dubbo's consumers and providers follow a switch, and report it. */
@Configuration(value = "nacosctlDubboAutoConfiguration", proxyBeanMethods = false)
@Conditional(UsesDubbo.class)
@Import(ProcessConfiguration.class)
public class DubboAutoConfiguration {
  @Bean
  static DubboProcess nacosctlDubbo(
      ApplicationContext context, Companions companions, Registrations registrations) {
    return new DubboProcess(context, companions, new RpcProviders(context, registrations));
  }

  /** After Dubbo's own start, which comes with the context's refresh. */
  @Bean
  InlineListener<?> nacosctlDubboStarted(ApplicationContext context, DubboProcess dubbo) {
    return new InlineListener<>(
        ApplicationStartedEvent.class,
        Ordered.HIGHEST_PRECEDENCE,
        event -> {
          if (event.getApplicationContext() == context) {
            dubbo.started();
          }
        });
  }

  /** Before the wait for HTTP's callers, so that both kinds let go in the same time. */
  @Bean
  InlineListener<?> nacosctlDubboLeaves(ApplicationContext context, DubboProcess dubbo) {
    return onClosing(context, Ordered.HIGHEST_PRECEDENCE, dubbo::leave);
  }

  @Bean
  InlineListener<?> nacosctlDubboDrains(ApplicationContext context, DubboProcess dubbo) {
    return onClosing(context, Ordered.HIGHEST_PRECEDENCE + 2, dubbo::awaitCallers);
  }

  private static InlineListener<?> onClosing(ApplicationContext context, int order, Runnable step) {
    return new InlineListener<>(
        ContextClosedEvent.class,
        order,
        event -> {
          if (event.getApplicationContext() == context) {
            step.run();
          }
        });
  }
}
