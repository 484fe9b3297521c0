package io.nacosctl.spring.dubbo;

import java.util.stream.Stream;
import org.apache.dubbo.common.Version;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/** Matches when the starter is on, and the application has Dubbo 3.2 or 3.3 with Nacos. */
public final class UsesDubbo implements Condition {
  @Override
  public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
    ClassLoader loader = context.getClassLoader();
    return Stream.of("nacosctl.enabled", "nacosctl.dubbo.enabled", "dubbo.enabled")
            .allMatch(name -> context.getEnvironment().getProperty(name, Boolean.class, true))
        && Stream.of(
                "com.alibaba.nacos.client.naming.remote.NamingClientProxy",
                "org.apache.dubbo.registry.nacos.NacosConnectionManager",
                "org.apache.dubbo.config.spring.util.DubboBeanUtils",
                "org.apache.dubbo.rpc.GracefulShutdown")
            .allMatch(name -> ClassUtils.isPresent(name, loader))
        && Version.getVersion().matches("3\\.[23]\\..*");
  }
}
