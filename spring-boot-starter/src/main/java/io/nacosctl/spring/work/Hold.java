package io.nacosctl.spring.work;

import io.nacosctl.spring.Work;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.env.Environment;
import org.springframework.util.PatternMatchUtils;

/** One library's work. It takes hold of the library's beans as they are made, before they start. */
public abstract class Hold implements Work, BeanPostProcessor, PriorityOrdered, EnvironmentAware {
  public static final Log log = LogFactory.getLog(Hold.class.getPackage().getName());

  private final String name;
  private final Set<String> notHeld = ConcurrentHashMap.newKeySet();
  private String[] exclusions;

  public Hold(String name) {
    this.name = name;
  }

  /** Sees every bean before it is initialised. */
  public void beforeInit(Object bean) throws Exception {}

  public void afterInit(Object bean) throws Exception {}

  /** The names of what is running now. */
  public abstract Stream<String> running();

  /** Whether the application opted out under any of these names, such as "rabbit orders". */
  public final boolean excluded(Stream<String> names) {
    return names.anyMatch(each -> PatternMatchUtils.simpleMatch(exclusions, each));
  }

  /** A library that is not as expected neither stops the application nor passes for drained. */
  public final void attempt(Object subject, Step step) {
    try {
      step.take(subject);
    } catch (Exception | LinkageError e) {
      log.error("Cannot hold " + subject.getClass().getName() + ": it works while offline", e);
      notHeld.add(name + " (cannot be held, see its log)");
    }
  }

  @Override
  public final Object postProcessBeforeInitialization(Object bean, String beanName) {
    attempt(bean, this::beforeInit);
    return bean;
  }

  @Override
  public final Object postProcessAfterInitialization(Object bean, String beanName) {
    attempt(bean, this::afterInit);
    return bean;
  }

  @Override
  public final String name() {
    return name;
  }

  @Override
  public final int inFlight() {
    return busy().size();
  }

  @Override
  public final Collection<String> busy() {
    return Stream.concat(notHeld.stream(), running()).collect(Collectors.toSet());
  }

  @Override
  public final void setEnvironment(Environment environment) {
    exclusions =
        Binder.get(environment).bind("nacosctl.work.exclude", String[].class).orElse(new String[0]);
  }

  @Override
  public final int getOrder() {
    return LOWEST_PRECEDENCE;
  }

  public interface Step {
    void take(Object subject) throws Exception;
  }
}
