package io.nacosctl.spring.work;

import io.nacosctl.spring.Work;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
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

  private static final Pattern UUID =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private final String name;
  private final Set<String> notHeld = ConcurrentHashMap.newKeySet();
  private String[] exclusions;
  private volatile Allowed allowed = Allowed.NOTHING;
  private volatile long firstOnline;

  public Hold(String name) {
    this.name = name;
  }

  /** Sees every bean before it is initialised. */
  public void beforeInit(Object bean) throws Exception {}

  public void afterInit(Object bean) throws Exception {}

  /** What the application gets in the bean's place. */
  public Object replace(Object bean) {
    return bean;
  }

  /** Acts on a change of {@link #allowed}. One that throws is tried again. */
  public void follow() {}

  /** Adds what has not started, and what is not held. Must not block. */
  public void describe(WorkReport report) {}

  public final void allow(Allowed now) {
    if (now != Allowed.NOTHING && firstOnline == 0) {
      firstOnline = System.currentTimeMillis();
    }
    allowed = now;
    follow();
  }

  public final Allowed allowed() {
    return allowed;
  }

  /** When the instance first served calls, in milliseconds since 1970; 0 if it has not. */
  public final long firstOnline() {
    return firstOnline;
  }

  /** Whether a queue's or group's name looks made up by this process, for itself alone. */
  public static boolean isGenerated(String name) {
    return UUID.matcher(name).find();
  }

  @Override
  public final void start() {
    allow(Allowed.ALL_WORK);
  }

  @Override
  public final void stop() {
    allow(Allowed.NOTHING);
  }

  /** The names of what is running now. */
  public Stream<String> running() {
    return Stream.empty();
  }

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
    Object[] result = {bean};
    attempt(bean, own -> result[0] = replace(own));
    return result[0];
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
        Binder.get(environment)
            .bindOrCreate(WorkProperties.PREFIX, WorkProperties.class)
            .getExclude()
            .toArray(new String[0]);
  }

  @Override
  public final int getOrder() {
    return LOWEST_PRECEDENCE;
  }

  public interface Step {
    void take(Object subject) throws Exception;
  }
}
