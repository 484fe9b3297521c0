package io.nacosctl.spring.consumer;

import io.nacosctl.spring.ConditionalOnNacosctl;
import io.nacosctl.spring.nacos.Companion;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClients;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Makes Spring Cloud LoadBalancer, from 3.1 on, follow a switch at once and say that it has. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnNacosctl
@ConditionalOnClass(
    name = {
      "org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory",
      "org.springframework.cloud.client.loadbalancer.LoadBalancerClientsProperties"
    })
@LoadBalancerClients(defaultConfiguration = PerServiceConfiguration.class)
public class ConsumerAutoConfiguration {
  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Dependencies nacosctlDependencies(ObjectProvider<Companion> companion) {
    return new Dependencies(companion::getObject);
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
    GlobalFilter nacosctlFinishingFilter() {
      return GatewayFilters.finishing();
    }

    @Bean
    GlobalFilter nacosctlOpeningFilter(Dependencies dependencies) {
      return GatewayFilters.opening(dependencies);
    }

    @Bean
    GlobalFilter nacosctlSendingFilter() {
      return GatewayFilters.sending();
    }
  }
}
