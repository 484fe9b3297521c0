package io.nacosctl.spring.support;

import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Logs the start and the end of a run of failures, and not each retry. */
public final class FailureLog {
  private static final Log LOG = LogFactory.getLog(FailureLog.class);

  private final String task;
  private volatile boolean failing;

  public FailureLog(String task) {
    this.task = task;
  }

  public void failed(Throwable cause) {
    if (!failing) {
      LOG.warn("nacosctl cannot " + task + ", and keeps trying", cause);
    }
    failing = true;
  }

  public void over() {
    if (failing) {
      LOG.info("nacosctl can " + task + " again");
    }
    failing = false;
  }
}
