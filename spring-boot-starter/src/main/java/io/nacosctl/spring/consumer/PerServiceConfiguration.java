package io.nacosctl.spring.consumer;

import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;

/** Added to each service's balancer context, and to no other. */
final class PerServiceConfiguration {
  @Bean
  static BalancerSetup nacosctlBalancerSetup(ApplicationContext context) {
    return new BalancerSetup(context);
  }
}
