package io.nacosctl.spring.work;

import org.springframework.beans.DirectFieldAccessor;

/** Private fields that a clean stop cannot do without, so one that is missing is an error. */
final class Fields {
  private Fields() {}

  static boolean has(Object owner, String path) {
    return new DirectFieldAccessor(owner).isReadableProperty(path);
  }

  @SuppressWarnings("unchecked")
  static <T> T get(Object owner, String path) {
    return (T) new DirectFieldAccessor(owner).getPropertyValue(path);
  }

  static void set(Object owner, String path, Object value) {
    new DirectFieldAccessor(owner).setPropertyValue(path, value);
  }
}
