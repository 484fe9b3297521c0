package io.nacosctl.spring.dubbo;

import io.nacosctl.spring.support.Fields;
import org.apache.commons.logging.LogFactory;
import org.apache.dubbo.common.config.ConfigurationUtils;
import org.apache.dubbo.config.DubboShutdownHook;
import org.apache.dubbo.rpc.GracefulShutdown;
import org.apache.dubbo.rpc.model.ApplicationModel;

/**
 * Dubbo's hook runs beside Spring's, and ends Dubbo after 10 s even under running calls. This one
 * does the rest of what that does, and leaves the end to Spring's, which first waits for callers.
 */
final class ShutdownHook {
  private ShutdownHook() {}

  static void replace(ApplicationModel application) {
    Object own = Fields.find(application.getDeployer(), "dubboShutdownHook");
    if (own instanceof DubboShutdownHook && ((DubboShutdownHook) own).getRegistered()) {
      try {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> run(application), "nacosctl-dubbo"));
        ((DubboShutdownHook) own).unregister();
      } catch (IllegalStateException alreadyEnding) {
        LogFactory.getLog(ShutdownHook.class).debug("Too late to replace Dubbo's shutdown hook");
      }
    }
  }

  private static void run(ApplicationModel application) {
    if (!application.isDestroyed()) {
      int wait = ConfigurationUtils.getServerShutdownTimeout(application);
      ConfigurationUtils.setExpectedShutdownTime(System.currentTimeMillis() + wait);
      GracefulShutdown.getGracefulShutdowns(application.getFrameworkModel())
          .forEach(GracefulShutdown::readonly);
    }
  }
}
