package io.nacosctl.spring.nacos;

import org.springframework.beans.BeansException;
import org.springframework.beans.DirectFieldAccessor;

/** Private fields of libraries, for what they offer no API for. Any version may lack one. */
public final class Fields {
  private Fields() {}

  /** The value at a dotted path, or null. */
  public static Object read(Object target, String path) {
    try {
      return target == null ? null : new DirectFieldAccessor(target).getPropertyValue(path);
    } catch (BeansException e) {
      return null;
    }
  }

  /** Whether it could be written. */
  public static boolean write(Object target, String path, Object value) {
    try {
      new DirectFieldAccessor(target).setPropertyValue(path, value);
      return true;
    } catch (BeansException e) {
      return false;
    }
  }
}
