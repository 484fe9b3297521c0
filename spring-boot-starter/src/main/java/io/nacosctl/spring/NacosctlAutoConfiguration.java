package io.nacosctl.spring;

import org.springframework.context.annotation.Configuration;

/** What consumers and providers share. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnNacosctl
public class NacosctlAutoConfiguration {}
