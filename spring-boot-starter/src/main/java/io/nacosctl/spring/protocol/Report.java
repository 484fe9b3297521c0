package io.nacosctl.spring.protocol;

import com.alibaba.nacos.common.utils.JacksonUtils;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.util.ObjectUtils;

/** What a process says of itself. */
public final class Report {
  /** Maps whose entries a reader can do without and stay safe. */
  private static final String[] DETAILS = {"ages", "names", "quiet"};

  private final Map<String, Object> fields = new LinkedHashMap<>();

  /** Throws an unchecked exception for text that is no JSON object. */
  public static Report parse(String json) {
    Report report = new Report();
    Map<?, ?> fields = JacksonUtils.toObj(json, Map.class);
    fields.forEach((name, value) -> report.with(name.toString(), value));
    return report;
  }

  /** An empty or false value is left out. */
  public Report with(String field, Object value) {
    if (!ObjectUtils.isEmpty(value) && !Boolean.FALSE.equals(value)) {
      fields.put(field, value);
    }
    return this;
  }

  public String text(String field) {
    return String.valueOf(fields.getOrDefault(field, ""));
  }

  public Collection<?> list(String field) {
    Object value = fields.get(field);
    return value instanceof Collection ? (Collection<?>) value : Collections.emptyList();
  }

  /** ASCII JSON that fits the carrier: if need be, details go, then the ends of long lists. */
  public String toJson() {
    String json = ascii(JacksonUtils.toJson(fields));
    while (json.length() > Part.LONGEST_REPORT && (halveDetails() || shortenLongestList())) {
      json = ascii(JacksonUtils.toJson(fields));
    }
    return json;
  }

  private boolean halveDetails() {
    for (String field : DETAILS) {
      Map<?, ?> entries = (Map<?, ?>) fields.remove(field);
      if (entries != null) {
        Map<Object, Object> half = new LinkedHashMap<>();
        entries.keySet().stream()
            .limit(entries.size() / 2)
            .forEach(key -> half.put(key, entries.get(key)));
        with(field, half);
        return true;
      }
    }
    return false;
  }

  private boolean shortenLongestList() {
    String field =
        Collections.max(fields.keySet(), Comparator.comparing(name -> list(name).size()));
    List<Object> entries = new ArrayList<>(list(field));
    entries.remove(Names.MORE);
    if (entries.isEmpty()) {
      return false;
    }
    entries.subList(entries.size() * 3 / 4, entries.size()).clear();
    entries.add(0, Names.MORE);
    fields.put(field, entries);
    return true;
  }

  private static String ascii(String json) {
    StringBuilder ascii = new StringBuilder(json.length());
    for (char each : json.toCharArray()) {
      if (each < 0x7f) {
        ascii.append(each);
      } else {
        ascii.append(String.format("\\u%04x", (int) each));
      }
    }
    return ascii.toString();
  }
}
