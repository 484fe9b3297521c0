package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.nacos.Session;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Part;
import io.nacosctl.spring.protocol.Report;
import java.util.HashMap;
import java.util.Map;

final class ConsumerReports {
  private ConsumerReports() {}

  /** By process id. One that is half written, or is no JSON, is empty: it vouches for nothing. */
  static Map<String, Report> read(Session session, Names names) throws NacosException {
    Map<Integer, Map<String, Part>> byNumber = new HashMap<>();
    byNumber.put(1, parts(session, names, 1));
    Map<String, Report> reports = new HashMap<>();
    for (Part first : byNumber.get(1).values()) {
      StringBuilder json = new StringBuilder();
      for (int number = 1; number <= first.of; number++) {
        if (!byNumber.containsKey(number)) {
          byNumber.put(number, parts(session, names, number));
        }
        Part part = byNumber.get(number).get(first.process);
        if (part == null || part.sequence != first.sequence) {
          break;
        }
        json.append(part.text);
      }
      reports.put(first.process, parse(json.toString()));
    }
    return reports;
  }

  private static Map<String, Part> parts(Session session, Names names, int number)
      throws NacosException {
    Map<String, Part> parts = new HashMap<>();
    for (Instance instance : session.query(Names.part(names.consumers(), number), Names.GROUP)) {
      Part part = Part.read(instance);
      if (part != null) {
        parts.put(part.process, part);
      }
    }
    return parts;
  }

  private static Report parse(String json) {
    try {
      return Report.parse(json);
    } catch (RuntimeException e) {
      return new Report();
    }
  }
}
