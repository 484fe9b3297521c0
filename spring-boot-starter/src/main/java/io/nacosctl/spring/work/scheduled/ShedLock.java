package io.nacosctl.spring.work.scheduled;

import java.lang.reflect.Method;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** A job under ShedLock's lock runs on one instance for all, so it is shared work. */
final class ShedLock {
  private static final String LOCK = "net.javacrumbs.shedlock.spring.annotation.SchedulerLock";

  private ShedLock() {}

  static boolean guards(String type, String name) {
    if (!ClassUtils.isPresent(LOCK, null) || !ClassUtils.isPresent(type, null)) {
      return false;
    }
    Method method = ReflectionUtils.findMethod(ClassUtils.resolveClassName(type, null), name);
    return method != null && MergedAnnotations.from(method).isPresent(LOCK);
  }
}
