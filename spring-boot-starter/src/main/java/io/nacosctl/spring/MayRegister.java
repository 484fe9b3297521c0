package io.nacosctl.spring;

import io.nacosctl.spring.dubbo.UsesDubbo;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.context.annotation.Conditional;

/** Matches when the application may register, through Spring Cloud or through Dubbo. */
public final class MayRegister extends AnyNestedCondition {
  MayRegister() {
    super(ConfigurationPhase.PARSE_CONFIGURATION);
  }

  @ConditionalOnNacosProvider
  static class BySpringCloud {}

  @Conditional(UsesDubbo.class)
  static class ByDubbo {}
}
