package io.nacosctl.spring.support;

import org.springframework.beans.BeansException;
import org.springframework.beans.DirectFieldAccessor;

/** Private fields of libraries, by dotted path, for what they offer no API for. */
public final class Fields {
  private Fields() {}

  public static boolean has(Object owner, String path) {
    return new DirectFieldAccessor(owner).isReadableProperty(path);
  }

  @SuppressWarnings("unchecked")
  public static <T> T get(Object owner, String path) {
    return (T) new DirectFieldAccessor(owner).getPropertyValue(path);
  }

  public static void set(Object owner, String path, Object value) {
    new DirectFieldAccessor(owner).setPropertyValue(path, value);
  }

  /** Null if this version of the library lacks it. */
  public static Object find(Object owner, String path) {
    try {
      return owner == null ? null : get(owner, path);
    } catch (BeansException e) {
      return null;
    }
  }

  /** False if this version of the library lacks it. */
  public static boolean trySet(Object owner, String path, Object value) {
    try {
      set(owner, path, value);
      return true;
    } catch (BeansException e) {
      return false;
    }
  }
}
