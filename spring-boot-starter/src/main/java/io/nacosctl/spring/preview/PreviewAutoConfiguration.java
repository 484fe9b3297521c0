package io.nacosctl.spring.preview;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import io.nacosctl.spring.ConditionalOnNacosctl;
import io.nacosctl.spring.nacos.Companion;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication.Type;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Takes the preview tag off each request, and holds it for the calls that the request makes. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnNacosctl
public class PreviewAutoConfiguration {
  /** After the provider's filter, which reads the tag from the headers. */
  static final int FILTER_ORDER = Ordered.HIGHEST_PRECEDENCE + 1;

  /** From 3.4 on: an older one comes only with balancers that the starter does not route for. */
  static final boolean HAS_REACTOR =
      ClassUtils.isPresent(
          "reactor.util.context.ContextView", PreviewAutoConfiguration.class.getClassLoader());

  /** Only from the first tagged request on, since every subscription pays for it. */
  static void followIntoReactor() {
    if (HAS_REACTOR) {
      IntoReactor.install();
    }
  }

  @Bean
  OwnPreview nacosctlOwnPreview(Companion companion, NacosDiscoveryProperties discovery) {
    String service = discovery.getService();
    OwnPreview own = new OwnPreview();
    own.named(
        StringUtils.hasText(service) ? service : companion.application,
        discovery.getMetadata().get("version"));
    return own;
  }

  @Bean
  static AsyncMethods nacosctlAsyncMethods() {
    return new AsyncMethods();
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = Type.SERVLET)
  @ConditionalOnClass(name = "javax.servlet.Filter")
  static class Javax {
    @Bean
    JavaxTagFilter nacosctlJavaxTagFilter(OwnPreview own) {
      return new JavaxTagFilter(own);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = Type.SERVLET)
  @ConditionalOnClass(name = "jakarta.servlet.Filter")
  static class Jakarta {
    @Bean
    JakartaTagFilter nacosctlJakartaTagFilter(OwnPreview own) {
      return new JakartaTagFilter(own);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = Type.REACTIVE)
  static class Reactive {
    @Bean
    ReactiveTagFilter nacosctlReactiveTagFilter(OwnPreview own) {
      return new ReactiveTagFilter(own);
    }
  }
}
