package io.nacosctl.spring.consumer;

import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClients;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Makes Spring Cloud LoadBalancer, from 3.1 on, and its clients follow a switch at once. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = {KnownClasses.BALANCER, KnownClasses.SINCE_3_1})
@LoadBalancerClients(defaultConfiguration = PerServiceConfiguration.class)
class BalancerConfiguration {
  @Bean
  static ChoiceHook nacosctlChoiceHook(Dependencies dependencies) {
    return new ChoiceHook(dependencies);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.http.client.ClientHttpRequestInterceptor")
  static class Rest {
    @Bean
    static RestHook nacosctlRestHook(Dependencies dependencies) {
      return new RestHook(dependencies);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.web.reactive.function.client.WebClient")
  static class WebClient {
    @Bean
    static WebClientHook nacosctlWebClientHook(Dependencies dependencies) {
      return new WebClientHook(dependencies);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name = "org.springframework.cloud.openfeign.loadbalancer.FeignBlockingLoadBalancerClient")
  static class Feign {
    @Bean
    static FeignHook nacosctlFeignHook(Dependencies dependencies) {
      return new FeignHook(dependencies);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name = "org.springframework.cloud.gateway.filter.ReactiveLoadBalancerClientFilter")
  static class Gateway {
    @Bean
    static WebSocketHook nacosctlWebSocketHook(Dependencies dependencies) {
      return new WebSocketHook(dependencies);
    }

    @Bean
    GlobalFilter nacosctlFinishingFilter() {
      return GatewayFilters.finishing();
    }

    @Bean
    GlobalFilter nacosctlEarlyOpeningFilter(Dependencies dependencies) {
      return GatewayFilters.opening(GatewayFilters.AFTER_ROUTE, dependencies);
    }

    @Bean
    GlobalFilter nacosctlOpeningFilter(Dependencies dependencies) {
      return GatewayFilters.opening(GatewayFilters.BEFORE_BALANCER, dependencies);
    }

    @Bean
    GlobalFilter nacosctlSendingFilter() {
      return GatewayFilters.sending(GatewayFilters.AFTER_BALANCER);
    }

    @Bean
    GlobalFilter nacosctlLateSendingFilter() {
      return GatewayFilters.sending(GatewayFilters.BEFORE_RELAY);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = GatewayMvcHook.PROXY_EXCHANGE)
  static class GatewayMvc {
    @Bean
    static GatewayMvcHook nacosctlGatewayMvcHook(
        Dependencies dependencies, ApplicationContext context) {
      return new GatewayMvcHook(dependencies, context.getClassLoader());
    }

    @Bean
    GatewayMvcHook.Slots nacosctlGatewayMvcSlots() {
      return new GatewayMvcHook.Slots();
    }
  }
}
