package io.nacosctl.spring;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Conditional;

/** Matches when the starter is on and this application will register with Nacos. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ConditionalOnNacosctl
@ConditionalOnWebApplication
@Conditional(RegistersWithNacos.class)
public @interface ConditionalOnNacosProvider {}
