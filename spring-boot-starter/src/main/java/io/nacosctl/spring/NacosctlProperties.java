package io.nacosctl.spring;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.convert.DurationUnit;

@ConfigurationProperties("nacosctl")
public class NacosctlProperties {
  /** The longest that shutdown waits for callers and work. The default fits in Kubernetes' 30 s. */
  @DurationUnit(ChronoUnit.SECONDS)
  private Duration shutdownTimeout = Duration.ofSeconds(20);

  /** The longest that the readiness probe waits for consumers to have a new instance. */
  @DurationUnit(ChronoUnit.SECONDS)
  private Duration readinessTimeout = Duration.ofSeconds(30);

  /** Whether shutdown waits for callers with no companion. By default it does, but in a gateway. */
  private Boolean waitForAllCallers;

  /** The age from which a WebSocket or an event stream no longer holds up a release. */
  @DurationUnit(ChronoUnit.SECONDS)
  private Duration standingStreamAfter = Duration.ofSeconds(60);

  /** More paths that, with all below them, are probes or scrapes and not calls. */
  private List<String> managementPaths = new ArrayList<>();

  /** An id of this build. By default its commit, its build time, or a hash of its code. */
  private String build;

  private final Dubbo dubbo = new Dubbo();

  public Dubbo getDubbo() {
    return dubbo;
  }

  public Duration getShutdownTimeout() {
    return shutdownTimeout;
  }

  public void setShutdownTimeout(Duration shutdownTimeout) {
    this.shutdownTimeout = shutdownTimeout;
  }

  public Duration getReadinessTimeout() {
    return readinessTimeout;
  }

  public void setReadinessTimeout(Duration readinessTimeout) {
    this.readinessTimeout = readinessTimeout;
  }

  public Boolean getWaitForAllCallers() {
    return waitForAllCallers;
  }

  public void setWaitForAllCallers(Boolean waitForAllCallers) {
    this.waitForAllCallers = waitForAllCallers;
  }

  public Duration getStandingStreamAfter() {
    return standingStreamAfter;
  }

  public void setStandingStreamAfter(Duration standingStreamAfter) {
    this.standingStreamAfter = standingStreamAfter;
  }

  public List<String> getManagementPaths() {
    return managementPaths;
  }

  public void setManagementPaths(List<String> managementPaths) {
    this.managementPaths = managementPaths;
  }

  public String getBuild() {
    return build;
  }

  public void setBuild(String build) {
    this.build = build;
  }

  public static class Dubbo {
    /** Whether the starter follows Dubbo's consumers and providers. */
    private boolean enabled = true;

    /**
     * False registers offline, unless the record says otherwise. By default as Spring Cloud does.
     */
    private Boolean instanceEnabled;

    public boolean isEnabled() {
      return enabled;
    }

    public void setEnabled(boolean enabled) {
      this.enabled = enabled;
    }

    public Boolean getInstanceEnabled() {
      return instanceEnabled;
    }

    public void setInstanceEnabled(Boolean instanceEnabled) {
      this.instanceEnabled = instanceEnabled;
    }
  }
}
