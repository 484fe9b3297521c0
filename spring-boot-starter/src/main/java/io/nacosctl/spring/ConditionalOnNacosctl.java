package io.nacosctl.spring;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;

/** Matches when the starter is on and the application uses Nacos discovery. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ConditionalOnClass(name = "com.alibaba.cloud.nacos.NacosServiceManager")
@ConditionalOnProperty(
    name = {
      "nacosctl.enabled",
      "spring.cloud.discovery.enabled",
      "spring.cloud.nacos.discovery.enabled"
    },
    matchIfMissing = true)
public @interface ConditionalOnNacosctl {}
