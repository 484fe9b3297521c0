package io.nacosctl.spring.preview;

import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the tag in a request's headers, and hides it there. Code that copies or logs headers, as a
 * gateway does on a route to a fixed address, then cannot give the secret away.
 */
final class TagHeaders {
  static final String COOKIE = "Cookie";
  private static final Pattern IN_COOKIES =
      Pattern.compile("(?:^|;)\\s*" + PreviewTag.HEADER + "=([^;]*)");

  private TagHeaders() {}

  /** The header's value, else the cookie's, else null. It is all that an untagged request pays. */
  static String value(UnaryOperator<String> headers) {
    String value = headers.apply(PreviewTag.HEADER);
    if (value != null) {
      return value;
    }
    String cookies = headers.apply(COOKIE);
    if (cookies == null || !cookies.contains(PreviewTag.HEADER)) {
      return null;
    }
    Matcher cookie = IN_COOKIES.matcher(cookies);
    return cookie.find() ? cookie.group(1).trim() : null;
  }

  /** Takes the tag out of one header's values. */
  static List<String> without(String name, List<String> values) {
    if (PreviewTag.HEADER.equalsIgnoreCase(name)) {
      values.clear();
    } else if (COOKIE.equalsIgnoreCase(name)) {
      values.replaceAll(each -> IN_COOKIES.matcher(each).replaceAll("").replaceFirst("^[; ]+", ""));
      values.removeIf(String::isEmpty);
    }
    return values;
  }

  static Enumeration<String> without(String name, Enumeration<String> values) {
    return Collections.enumeration(without(name, Collections.list(values)));
  }
}
