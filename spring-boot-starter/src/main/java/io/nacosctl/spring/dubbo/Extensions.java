package io.nacosctl.spring.dubbo;

import org.apache.dubbo.common.URL;
import org.apache.dubbo.rpc.GracefulShutdown;
import org.apache.dubbo.rpc.model.ApplicationModel;

/**
 * How an extension, which Dubbo makes, finds its Spring context. Any Dubbo loads the extensions,
 * also one that the starter does not support, and there they must do nothing.
 */
final class Extensions {
  private static final String ATTRIBUTE = "nacosctl";
  private static volatile boolean inUse;

  private Extensions() {}

  /** Throws before Dubbo 3.2, which passes over an extension whose class cannot be set up. */
  static void requireRecentDubbo() {
    GracefulShutdown.class.getName();
  }

  static void attach(ApplicationModel application, DubboProcess process) {
    application.setAttribute(ATTRIBUTE, process);
    inUse = true;
  }

  /** Null where the starter is off. */
  static DubboProcess process(URL url) {
    return inUse ? (DubboProcess) url.getOrDefaultApplicationModel().getAttribute(ATTRIBUTE) : null;
  }
}
