package io.nacosctl.spring.nacos;

import com.alibaba.nacos.api.exception.NacosException;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Part;
import io.nacosctl.spring.support.Threads;
import java.util.List;

/** Keeps one report in Nacos up to date. */
final class Reporter {
  static final long MIN_INTERVAL_MS = 50;

  /** By then the client has replayed its registrations, perhaps an older report over a newer. */
  private static final long REPLAYED_MS = 10_000;

  private final String process;
  private final String service;
  private Session session;
  private boolean rnacos;
  private boolean mayBeReplaced;
  private String written;
  private long sequence;
  private long notBefore = Long.MIN_VALUE;

  Reporter(String process, String service) {
    this.process = process;
    this.service = service;
  }

  /** False if it is too soon after the last write. */
  boolean publish(String report, Session current) throws NacosException {
    if (current != session) {
      if (session == null || session.naming != current.naming) {
        rnacos = isRnacos(current);
      }
      session = current;
      mayBeReplaced = current.rejoined;
      written = null;
    }
    if (mayBeReplaced && session.age() > REPLAYED_MS) {
      mayBeReplaced = false;
      written = null;
    }
    if (report.equals(written)) {
      return true;
    }
    if (Threads.now() < notBefore) {
      return false;
    }
    written = null; // a write that fails may still have arrived
    List<Part> parts = Part.split(process, ++sequence, report);
    for (int number = parts.size(); number >= 1; number--) {
      session.naming.registerInstance(
          Names.part(service, number), Names.GROUP, parts.get(number - 1).toInstance(rnacos));
    }
    written = report;
    notBefore = Threads.now() + MIN_INTERVAL_MS;
    return true;
  }

  private boolean isRnacos(Session current) throws NacosException {
    current.naming.registerInstance(service, Names.GROUP, Part.blank(process));
    return current.query(service, Names.GROUP).stream()
        .anyMatch(
            each -> each.getIp().equals(Names.reportIp(process)) && Session.isFromRnacos(each));
  }
}
