package io.nacosctl.spring;

import java.util.stream.Stream;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** No setting stops Spring Cloud Alibaba from registering this application. */
final class RegistersWithNacos implements Condition {
  @Override
  public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
    return Stream.of(
            "spring.cloud.nacos.discovery.register-enabled",
            "spring.cloud.service-registry.auto-registration.enabled")
        .allMatch(name -> context.getEnvironment().getProperty(name, Boolean.class, true));
  }
}
